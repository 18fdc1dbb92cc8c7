# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# ./run matrix: one row for each preset named matrix-ROW, and the checker with newer compilers. Sourced by ./run.

catch3_prefix=${CTLPOOL_CATCH3_PREFIX:-$build/catch3}
export CTLPOOL_ZIG=${CTLPOOL_ZIG:-$build/zig/bin/zig}
export ZIG_GLOBAL_CACHE_DIR=${ZIG_GLOBAL_CACHE_DIR:-$build/zig-cache}
# The overrides keep wine from offering to download .NET and a browser, and from making menus.
export WINEPREFIX=$build/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
skipped=77

# from_conda PACKAGES PREFIX OTHERWISE
from_conda() {
  command -v micromamba >/dev/null || fail "install micromamba, or $3"
  echo "== Installing $1 from conda-forge into $2"
  # shellcheck disable=SC2086 # one word for each package
  micromamba create --yes --quiet --prefix "$2" --channel conda-forge $1
}

# need_version ENTRIES...: as need, but a release of Debian that lacks the first skips the row.
need_version() {
  (need "$@") && return
  command -v apt-cache >/dev/null && [[ -z $(apt-cache madison "${1%%=*}") ]] || return 1
  return $skipped
}

prepare_row() {
  need "${build_packages[@]}"
  case $1 in
    clang14-*) need_version clang-14=clang++-14 ;;
    clang19-*)
      need_version clang-19=clang++-19 libc++-19-dev=/usr/lib/llvm-19/include/c++/v1/thread \
        libc++abi-19-dev=/usr/lib/llvm-19/lib/libc++abi.a
      ;;
    gcc12-*) need_version g++-12=g++-12 ;;
    aarch64) need g++-aarch64-linux-gnu=aarch64-linux-gnu-g++ qemu-user=qemu-aarch64 ;;
    x86-32) need g++-i686-linux-gnu=i686-linux-gnu-g++ ;;
    windows)
      need g++-mingw-w64-x86-64-posix=x86_64-w64-mingw32-g++-posix
      $compile_only || need wine=wine wine64=wine
      ;;
    musl | macos | freebsd)
      command -v "$CTLPOOL_ZIG" >/dev/null ||
        from_conda 'zig=0.15' "$build/zig" "set CTLPOOL_ZIG to the path of zig"
      ;;
    catch3)
      need "${test_packages[@]}"
      [[ -d $catch3_prefix/lib/cmake/Catch2 ]] ||
        from_conda 'catch2>=3' "$catch3_prefix" "set CTLPOOL_CATCH3_PREFIX to where Catch2 3 is installed"
      ;;
  esac
}

is_only_compiled() { $compile_only || [[ $1 == macos || $1 == freebsd ]]; }

# Wine's services are started first, or they would hold a test's output open after it has ended.
start_wine() {
  mkdir -p "$WINEPREFIX"
  wineserver --persistent
  trap 'wineserver --kill' EXIT
  wine wineboot &>"$build/wine.log" || fail "wine does not start; see $build/wine.log"
}

# check_with PREFIX COMPILER PACKAGES...: the checker's twins and litmus tests, through its wrapper.
check_with() {
  local prefix=$1 tests=$root/models/check/tests
  need "${check_packages[@]}"
  [[ -x $prefix/bin/${2%% *} ]] || from_conda "${*:3}" "$prefix" "install ${*:3} in $prefix"
  export CTLPOOL_CHECK_CACHE=$build/check PROGRAMS=$prefix/programs
  echo "== Building $PROGRAMS"
  local -x CTLPOOL_CXX="'$prefix'/bin/$2"
  local wrapper=("$root/models/check/bin/ctlpool-c++" -std=c++23)
  "${wrapper[@]}" "$tests"/programs/*.cpp -o "$PROGRAMS" &&
    "${wrapper[@]}" -O1 "$tests/litmus/machine.cpp" -o "$prefix/ctlpool_litmus" &&
    c++ -std=c++20 -O2 "$tests/litmus/rc11.cpp" -o "$prefix/ctlpool_rc11" || return
  $compile_only || { python3 "$tests/test_twins.py" && python3 "$tests/test_litmus.py"; }
}

run_row() {
  case $1 in
    check-gcc16) check_with "$build/gcc16" g++ gxx=16; return ;;
    check-libcxx21) check_with "$build/libcxx21" 'clang++ -stdlib=libc++' clangxx=21 libcxx-devel=21; return ;;
  esac
  prepare_row "$1" || return
  if [[ $1 == catch3 ]]; then
    # conda-forge's Catch2 needs the newer libstdc++ that is installed beside it.
    local libraries=$catch3_prefix/lib
    configure matrix-catch3 matrix-catch3 -DCatch2_DIR="$libraries/cmake/Catch2" \
      -DCMAKE_EXE_LINKER_FLAGS="-L'$libraries'" -DCMAKE_BUILD_RPATH="$libraries" &&
      compile matrix-catch3 all || return
    $compile_only || run_tests matrix-catch3 --label-regex '^property$'
    return
  fi
  configure "matrix-$1" "matrix-$1" && compile "matrix-$1" portable || return
  ! is_only_compiled "$1" || return 0
  [[ $1 != windows ]] || start_wine
  run_tests "matrix-$1" --label-regex '^portable$'
}

command_matrix() {
  local row known outcome verdict results=() status=0 compile_only=false
  known=$(sed -n 's/.*"name": "matrix-\(.*\)",/\1/p' "$root/CMakePresets.json")
  known+=$'\ncheck-gcc16\ncheck-libcxx21'
  if [[ ${1:-} == --list ]]; then
    echo "$known"
    return
  fi
  if [[ ${1:-} == --compile-only ]]; then
    compile_only=true
    shift
  fi
  local named=$#
  # shellcheck disable=SC2086 # one word for each row
  (($#)) || set -- $known
  for row in "$@"; do
    grep -qxF -- "$row" <<<"$known" || fail "no row '$row'; see ./run matrix --list"
  done
  for row in "$@"; do
    outcome=0 verdict=pass
    (run_row "$row") || outcome=$?
    if ((outcome == skipped)); then
      verdict="skipped: this system has no package of its compiler"
      ((named == 0)) || status=1
    elif ((outcome != 0)); then
      verdict=FAIL status=1
    elif is_only_compiled "$row"; then
      verdict="compiled, not run"
    fi
    results+=("$row" "$verdict")
  done
  echo
  printf '%-20s %s\n' Row Verdict "${results[@]}"
  return $status
}
