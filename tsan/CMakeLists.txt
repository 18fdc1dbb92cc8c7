# SPDX-License-Identifier: MIT

add_executable(tsan_stress stress.cpp)
add_executable(tsan_compose compose.cpp)
add_executable(tsan_planted_race planted_race.cpp)
foreach(target tsan_stress tsan_compose tsan_planted_race)
  target_link_libraries(${target} PRIVATE ctlpool::ctlpool ctlpool_warnings ctlpool_tsan)
endforeach()
target_compile_options(tsan_stress PRIVATE -O1)

add_test(NAME tsan.stress COMMAND tsan_stress)
set_tests_properties(tsan.stress PROPERTIES COST 10)  # the longest on real threads starts first
add_test(NAME tsan.compose COMMAND tsan_compose)

# It passes only if the race is reported and the report fails the program.
add_test(NAME tsan.planted_race
         COMMAND sh -c "\"$0\" || echo the program failed" $<TARGET_FILE:tsan_planted_race>)
set_tests_properties(tsan.planted_race PROPERTIES
                     PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race.*the program failed")

set_tests_properties(tsan.stress tsan.compose tsan.planted_race PROPERTIES
                     LABELS tsan TIMEOUT 300 ENVIRONMENT TSAN_OPTIONS=halt_on_error=1)

add_executable(ctlpool_soak soak.cpp)
target_link_libraries(ctlpool_soak PRIVATE ctlpool::ctlpool ctlpool_warnings)
target_compile_options(ctlpool_soak PRIVATE -O2)

add_test(NAME soak.short COMMAND ctlpool_soak --tasks 5000000)
set_tests_properties(soak.short PROPERTIES LABELS soak TIMEOUT 300)
