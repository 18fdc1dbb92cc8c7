# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# What each command of ./run needs. An entry is DEBIAN_PACKAGE=PROBE, and a probe is a command, an
# <include file>, an absolute path or a word that is_present knows, so that a copy installed in any
# other way counts too.

build_packages=('g++=c++' cmake=cmake ninja-build=ninja python3=python3)
tsan_packages=("${build_packages[@]}" clang=clang++ 'libclang-rt-dev=<sanitizer/tsan_interface.h>')
verify_packages=(
  "${tsan_packages[@]}" llvm=llvm-cov clang-tools=clang-query 'catch2=<catch2/catch.hpp>'
  'librapidcheck-dev=<rapidcheck.h>' 'libasio-dev=<asio.hpp>' relacy-dev=RELACY z3=z3
  cvc5=cvc5 binutils=objdump 'libdw-dev=<elfutils/libdw.h>' python3-tomli=TOML
)
test_packages=(
  "${verify_packages[@]}" 'prometheus-cpp-dev=<prometheus/registry.h>' git=git pkgconf=pkg-config
  'libcpp-httplib-dev=<httplib.h>' gdb=gdb 'libgtest-dev=<gtest/gtest.h>' meson=meson make=make
)
bazel_packages=(
  bazel-platforms=/usr/share/bazel/tools/platforms bazel-rules-cc=/usr/share/bazel/rules/cc
)
check_packages=('g++=c++' python3=python3 binutils=objdump 'libdw-dev=<elfutils/libdw.h>')
bench_packages=(
  "${build_packages[@]}" 'libbenchmark-dev=<benchmark/benchmark.h>' 'libtbb-dev=<tbb/task_arena.h>'
  'libasio-dev=<asio.hpp>' 'libconcurrentqueue-dev=<concurrentqueue/concurrentqueue.h>'
  default-jdk-headless=javac
)
lint_packages=(
  "${test_packages[@]}" "${bench_packages[@]}"
  clang-format=clang-format clang-tidy=clang-tidy flake8=flake8 mypy=mypy shellcheck=shellcheck
)

# has_include COMPILER CONDITION
has_include() {
  printf '#if !(%s)\n#error\n#endif\n' "$2" | "$1" -x c++ -E - &>/dev/null
}

is_present() {
  case $1 in
    '<sanitizer/'*) has_include clang++ "__has_include($1)" ;;
    '<catch2/'*) has_include c++ "__has_include($1) || __has_include(<catch2/catch_all.hpp>)" ;;
    '<concurrentqueue/'*) # Debian 13 moved it
      has_include c++ "__has_include($1) || __has_include(<concurrentqueue/moodycamel/${1#*/})"
      ;;
    '<'*) has_include c++ "__has_include($1)" ;;
    RELACY) [[ -n ${RELACY_INCLUDE_DIR:-} ]] || is_present '<relacy/relacy.hpp>' ;;
    TOML) python3 -c 'import tomllib' 2>/dev/null || python3 -c 'import tomli' 2>/dev/null ;;
    /*) [[ -e $1 ]] ;;
    *) command -v "$1" >/dev/null ;;
  esac
}

# find_missing ENTRIES...: sets the caller's array `missing` to the packages whose probes fail.
find_missing() {
  local entry
  missing=()
  for entry in "$@"; do
    if [[ " ${missing[*]} " != *" ${entry%%=*} "* ]] && ! is_present "${entry#*=}"; then
      missing+=("${entry%%=*}")
    fi
  done
}

# install_offered PACKAGES...: a release that lacks one package may bring its files in another.
install_offered() {
  local package offered=()
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  "${apt[@]}" update || return
  for package in "$@"; do
    [[ $(LC_ALL=C apt-cache policy "$package") != *'Candidate: '[0-9]* ]] || offered+=("$package")
  done
  "${apt[@]}" install --no-install-recommends "${offered[@]}"
}

# need ENTRIES...: installs what is missing where there is apt. Names what is left, and exits.
need() {
  local missing
  find_missing "$@"
  if ((${#missing[@]})) && command -v apt-get >/dev/null; then
    echo "== Installing missing Debian packages: ${missing[*]}" >&2
    install_offered "${missing[@]}" >&2 || fail "could not install: ${missing[*]}"
    find_missing "$@"
  fi
  ((${#missing[@]} == 0)) ||
    fail "please install your system's equivalent of these Debian packages: ${missing[*]}"
}
