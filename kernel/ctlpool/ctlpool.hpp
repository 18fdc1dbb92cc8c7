// SPDX-License-Identifier: MIT
// The pools, their futures and their options. compose.hpp adds the rest.
#pragma once

#include "core/lifecycle.hpp"
#include "exec/coroutine.hpp"
#include "exec/explain.hpp"
#include "exec/presets.hpp"
#include "exec/scheduled_pool.hpp"
#include "exec/thread_pool.hpp"
