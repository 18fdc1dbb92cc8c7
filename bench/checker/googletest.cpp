// SPDX-License-Identifier: MIT
#include <gtest/gtest.h>

#include "locks.hpp"

TEST(Lock, Counts) { EXPECT_EQ(count_under_a_lock(), 15); }
