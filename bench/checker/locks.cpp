// SPDX-License-Identifier: MIT
#include "locks.hpp"

int main() { return count_under_a_lock() == 15 ? 0 : 1; }
