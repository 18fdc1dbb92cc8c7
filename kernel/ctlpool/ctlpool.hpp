// SPDX-License-Identifier: MIT
// Everything in ctlpool.
#pragma once

#include "core/lifecycle.hpp"
#include "exec/coroutine.hpp"
#include "exec/explain.hpp"
#include "exec/presets.hpp"
#include "exec/scheduled_pool.hpp"
#include "exec/thread_pool.hpp"
