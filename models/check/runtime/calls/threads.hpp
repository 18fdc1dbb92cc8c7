// SPDX-License-Identifier: MIT
#pragma once

namespace ctlpool::check {

/// Makes the scheduler learn of the running thread's end, after its last destructor.
void watch_for_thread_end();

}  // namespace ctlpool::check
