// SPDX-License-Identifier: MIT
// The blocks that nothing points to when the program ends. The supervisor compares executions: only
// a leak that some schedules have, and others do not, is a failure.
#pragma once

#include "../channel.hpp"

namespace ctlpool::check {

/// What libraries allocated before the checker took over.
void note_early_heap(Address start, Address end);
/// Memory that the program has mapped may hold pointers too.
void note_mapping(Address start, std::size_t size);
void note_unmapping(Address start, std::size_t size);

void look_for_leaks();

}  // namespace ctlpool::check
