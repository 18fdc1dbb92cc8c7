// SPDX-License-Identifier: MIT
#pragma once

namespace ctlpool::check {

void allow_sharing_of_standard_streams();

}  // namespace ctlpool::check
