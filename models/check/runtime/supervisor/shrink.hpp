// SPDX-License-Identifier: MIT
#pragma once

#include <atomic>

#include "launcher.hpp"

namespace ctlpool::check {

/// Drops choices from a sampled failure for as long as it breaks the same promise, within 3
/// seconds.
void shrink(Launcher& launcher, const Rules& rules, Trouble& trouble,
            const std::atomic<bool>& interrupt);

}  // namespace ctlpool::check
