# SPDX-License-Identifier: MIT

add_executable(ctlpool_refinement_checks refinement_checks.cpp)
target_link_libraries(ctlpool_refinement_checks PRIVATE ctlpool_races ctlpool_warnings)
add_dependencies(checks ctlpool_refinement_checks)

foreach(name coverage corrupted)
  add_test(NAME refinement.${name} COMMAND $<TARGET_FILE:ctlpool_refinement_checks> ${name})
  set_tests_properties(refinement.${name} PROPERTIES LABELS refinement TIMEOUT 900)
endforeach()

add_executable(ctlpool_refinement_part_checks refinement_part_checks.cpp)
target_link_libraries(ctlpool_refinement_part_checks PRIVATE ctlpool_races ctlpool_warnings)
add_dependencies(checks ctlpool_refinement_part_checks)

foreach(name coverage_futures coverage_timers coverage_waits coverage_groups
             corrupted_futures corrupted_timers corrupted_waits corrupted_groups)
  add_test(NAME refinement.${name} COMMAND $<TARGET_FILE:ctlpool_refinement_part_checks> ${name})
  set_tests_properties(refinement.${name} PROPERTIES LABELS refinement TIMEOUT 900)
endforeach()
