#!/bin/sh
# SPDX-License-Identifier: MIT
# A CMake compiler launcher that runs clang++ in place of the compiler that it is given.
shift
exec clang++ "$@"
