// SPDX-License-Identifier: MIT
#pragma once

/// major * 10000 + minor * 100 + patch. Every package of ctlpool reads its version from this line.
#define CTLPOOL_VERSION 300
