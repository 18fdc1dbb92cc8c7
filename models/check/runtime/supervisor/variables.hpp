// SPDX-License-Identifier: MIT
// From addresses to the names of variables and their members.
#pragma once

#include <string>

#include "../channel.hpp"

namespace ctlpool::check {

// Each returns a path such as "pool.workers[1].mutex", or nothing.
[[nodiscard]] std::string global_at(Address address);
[[nodiscard]] std::string local_at(const Local& local);
/// As "Pool::mutex", if `pointer` is a variable that points to a class with `address` in it.
[[nodiscard]] std::string member_through(const Local& pointer, Address address);

}  // namespace ctlpool::check
