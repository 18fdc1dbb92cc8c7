# SPDX-License-Identifier: MIT

add_executable(ctlpool_against_spec lifecycle.cpp pool.cpp)
target_link_libraries(ctlpool_against_spec
                      PRIVATE ctlpool::ctlpool ctlpool_spec ctlpool_catch ctlpool_warnings)
set_target_properties(ctlpool_against_spec PROPERTIES UNITY_BUILD ON)

foreach(subject lifecycle pool)
  add_test(NAME property.${subject}_against_spec COMMAND ctlpool_against_spec "[${subject}]")
  set_tests_properties(property.${subject}_against_spec PROPERTIES LABELS "property;asan"
                       TIMEOUT 300 ENVIRONMENT "RC_PARAMS=seed=1 max_success=300 max_size=60")
endforeach()
