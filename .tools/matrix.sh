# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# ./run matrix: one row for each preset named matrix-ROW. Sourced by ./run.

catch3_prefix=${CTLPOOL_CATCH3_PREFIX:-$build/catch3}

prepare_row() {
  need "${build_packages[@]}"
  case $1 in
    clang14-*) need clang-14=clang++-14 ;;
    clang19-*)
      need clang-19=clang++-19 libc++-19-dev=/usr/lib/llvm-19/include/c++/v1/thread \
        libc++abi-19-dev=/usr/lib/llvm-19/lib/libc++abi.a
      ;;
    gcc12-*) need g++-12=g++-12 ;;
    aarch64) need g++-aarch64-linux-gnu=aarch64-linux-gnu-g++ qemu-user=qemu-aarch64 ;;
    catch3)
      need "${test_packages[@]}"
      [[ ! -d $catch3_prefix/lib/cmake/Catch2 ]] || return 0
      command -v micromamba >/dev/null ||
        fail "install micromamba, or set CTLPOOL_CATCH3_PREFIX to where Catch2 3 is installed"
      echo "== Installing Catch2 3 from conda-forge into $catch3_prefix"
      micromamba create --yes --quiet --prefix "$catch3_prefix" --channel conda-forge 'catch2>=3'
      ;;
  esac
}

run_row() {
  prepare_row "$1" || return
  if [[ $1 == catch3 ]]; then
    # conda-forge's Catch2 needs the newer libstdc++ that is installed beside it.
    local libraries=$catch3_prefix/lib
    configure matrix-catch3 matrix-catch3 -DCatch2_DIR="$libraries/cmake/Catch2" \
      -DCMAKE_EXE_LINKER_FLAGS="-L'$libraries'" -DCMAKE_BUILD_RPATH="$libraries" &&
      compile matrix-catch3 all && run_tests matrix-catch3 --label-regex '^property$'
  else
    configure "matrix-$1" "matrix-$1" && compile "matrix-$1" portable &&
      run_tests "matrix-$1" --label-regex '^portable$'
  fi
}

command_matrix() {
  local row known results=() status=0
  known=$(sed -n 's/.*"name": "matrix-\(.*\)",/\1/p' "$root/CMakePresets.json")
  if [[ ${1:-} == --list ]]; then
    echo "$known"
    return
  fi
  # shellcheck disable=SC2086 # one word for each row
  (($#)) || set -- $known
  for row in "$@"; do
    grep -qxF -- "$row" <<<"$known" || fail "no row '$row'; see ./run matrix --list"
  done
  for row in "$@"; do
    if (run_row "$row"); then
      results+=("$row" pass)
    else
      results+=("$row" FAIL)
      status=1
    fi
  done
  echo
  printf '%-20s %s\n' Row Verdict "${results[@]}"
  return $status
}
