// SPDX-License-Identifier: MIT
// The explorer's command line, on the configurations of each spec other than the pool's.
#pragma once

#include <span>
#include <string>

namespace ctlpool::spec {

namespace futures {
int explore(std::span<const std::string> arguments);
}
namespace timers {
int explore(std::span<const std::string> arguments);
}
namespace waits {
int explore(std::span<const std::string> arguments);
}
namespace groups {
int explore(std::span<const std::string> arguments);
}

}  // namespace ctlpool::spec
