# SPDX-License-Identifier: MIT
# genmc.py compiles the checks itself. Lint finds them here.
add_library(ctlpool_weak_checks OBJECT EXCLUDE_FROM_ALL pairs.cpp weaker.cpp)
target_link_libraries(ctlpool_weak_checks PRIVATE ctlpool::ctlpool ctlpool_warnings)

set(genmc Python3::Interpreter -B "${PROJECT_SOURCE_DIR}/tools/genmc.py")
add_test(NAME weak.genmc COMMAND ${genmc} check "${CTLPOOL_KERNEL_DIR}")
add_test(NAME weak.record COMMAND ${genmc} compare "${CTLPOOL_KERNEL_DIR}")
set_tests_properties(weak.genmc weak.record PROPERTIES LABELS weak TIMEOUT 900 SKIP_RETURN_CODE 77)
