// SPDX-License-Identifier: MIT
// Everything in ctlpool.hpp, and the layer that composes work: continuations, promises, coroutines
// that return a Future, time-outs, task groups and parallel loops.
#pragma once

#include "compose/continuation.hpp"
#include "compose/future_coroutine.hpp"
#include "compose/loops.hpp"
#include "compose/promise.hpp"
#include "compose/task_group.hpp"
#include "compose/timeouts.hpp"
#include "compose/when.hpp"
#include "ctlpool.hpp"
