// SPDX-License-Identifier: MIT
#pragma once

#include <ctime>

namespace ctlpool::check {

/// The system call, which returns an error as a negative number.
long futex(const int* word, int operation, int value, const timespec* time, unsigned bitset);

}  // namespace ctlpool::check
