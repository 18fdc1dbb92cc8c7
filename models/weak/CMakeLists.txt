# SPDX-License-Identifier: MIT
if(NOT "models/check" IN_LIST CTLPOOL_PARTS)
  return()
endif()
add_executable(ctlpool_weak_checks main.cpp pairs.cpp weaker.cpp layers.cpp)
target_link_libraries(ctlpool_weak_checks PRIVATE ctlpool::ctlpool ctlpool::check ctlpool_warnings)
# Optimised, a spin no longer counts its rounds, and the search sees that each is like the last.
target_compile_options(ctlpool_weak_checks PRIVATE -O1)
set_target_properties(ctlpool_weak_checks PROPERTIES UNITY_BUILD ON)
add_dependencies(checks ctlpool_weak_checks)

set(python Python3::Interpreter -B)
add_test(NAME weak.orders COMMAND ${python} "${PROJECT_SOURCE_DIR}/tools/weak_orders.py"
                                  $<TARGET_FILE:ctlpool_weak_checks>)
add_test(NAME weak.genmc COMMAND ${python} "${PROJECT_SOURCE_DIR}/tools/genmc.py" "${CTLPOOL_KERNEL_DIR}")
set_tests_properties(weak.orders weak.genmc PROPERTIES LABELS weak TIMEOUT 900 SKIP_RETURN_CODE 77)
