# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# What each command of ./run needs. An entry is DEBIAN_PACKAGE=PROBE, and a probe is a command, an
# <include file> or an absolute path, so that a copy installed in any other way counts too.

build_packages=('g++=c++' cmake=cmake ninja-build=ninja python3=python3)
verify_packages=("${build_packages[@]}" 'relacy-dev=<relacy/relacy.hpp>' z3=z3)
tsan_packages=("${build_packages[@]}" clang=clang++ 'libclang-rt-dev=<sanitizer/tsan_interface.h>')
catch_packages=('catch2=<catch2/catch.hpp>' 'librapidcheck-dev=<rapidcheck.h>')
test_packages=(
  "${verify_packages[@]}" "${tsan_packages[@]}" "${catch_packages[@]}"
  'libasio-dev=<asio.hpp>' 'prometheus-cpp-dev=<prometheus/registry.h>' git=git pkgconf=pkg-config
)
bench_packages=(
  "${build_packages[@]}" 'libbenchmark-dev=<benchmark/benchmark.h>' 'libtbb-dev=<tbb/task_arena.h>'
  'libasio-dev=<asio.hpp>' 'libconcurrentqueue-dev=<concurrentqueue/concurrentqueue.h>'
  default-jdk-headless=javac
)
check_packages=('g++=c++' python3=python3 binutils=addr2line)
test_packages+=(gdb=gdb 'libgtest-dev=<gtest/gtest.h>')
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
    '<'*) has_include c++ "__has_include($1)" ;;
    /*) [[ -e $1 ]] ;;
    *) command -v "$1" >/dev/null ;;
  esac
}

# need ENTRIES...: installs what is missing where there is apt, and otherwise names it and exits.
need() {
  local entry missing=()
  for entry in "$@"; do
    if [[ " ${missing[*]} " != *" ${entry%%=*} "* ]] && ! is_present "${entry#*=}"; then
      missing+=("${entry%%=*}")
    fi
  done
  ((${#missing[@]})) || return 0
  command -v apt-get >/dev/null ||
    fail "please install your system's equivalent of these Debian packages: ${missing[*]}"

  echo "== Installing missing Debian packages: ${missing[*]}" >&2
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  { "${apt[@]}" update && "${apt[@]}" install --no-install-recommends "${missing[@]}"; } >&2 ||
    fail "could not install: ${missing[*]}"
}
