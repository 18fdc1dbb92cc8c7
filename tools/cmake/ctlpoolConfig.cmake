# SPDX-License-Identifier: MIT
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/relacy.cmake")
ctlpool_find_relacy_later()
include("${CMAKE_CURRENT_LIST_DIR}/ctlpoolTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/../../ctlpool/models/check/target.cmake")
