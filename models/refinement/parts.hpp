// SPDX-License-Identifier: MIT
// Has the specs other than the pool's follow a model, step by step, on every execution.
#pragma once

namespace ctlpool::model {

/// Call it once, before the scenario makes any future or group. It follows them all, and their
/// waits.
void refine_futures();

/// Call it just before making the scenario's one ScheduledPool.
void refine_timers();

}  // namespace ctlpool::model
