# SPDX-License-Identifier: MIT
# The checker's own tests.

find_package(Python3 REQUIRED COMPONENTS Interpreter)

set(programs c_library files graphs library locks main memory misuse orders signals time uncheckable)
list(TRANSFORM programs REPLACE ".+" "programs/\\0.cpp")
add_executable(ctlpool_check_programs ${programs})
target_link_libraries(ctlpool_check_programs PRIVATE ctlpool::check ctlpool_warnings)
set_target_properties(ctlpool_check_programs PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_executable(ctlpool_litmus litmus/machine.cpp)
target_link_libraries(ctlpool_litmus PRIVATE ctlpool::check ctlpool_warnings)
target_compile_options(ctlpool_litmus PRIVATE -O1)
add_executable(ctlpool_rc11 litmus/rc11.cpp)
target_link_libraries(ctlpool_rc11 PRIVATE ctlpool_warnings)
target_compile_options(ctlpool_rc11 PRIVATE -O2)

# The right twin of the pool that test_commands.py reviews.
set(kit "${PROJECT_SOURCE_DIR}/proptests/conformance")
add_executable(ctlpool_check_review ../review_main.cpp sleepy_pool.cpp "${kit}/kit/scenarios.cpp")
target_include_directories(ctlpool_check_review PRIVATE "${kit}")
target_link_libraries(ctlpool_check_review PRIVATE ctlpool::check ctlpool_warnings)
set_target_properties(ctlpool_check_review PROPERTIES UNITY_BUILD ON)
foreach(scenario construct_then_destroy several_wait_for_idle)
  add_test(NAME selftest.review_${scenario} COMMAND ctlpool_check_review ${scenario})
  set_tests_properties(selftest.review_${scenario} PROPERTIES LABELS selftest TIMEOUT 900
                       ENVIRONMENT "CTLPOOL_CHECK=--jobs 1 --seconds 600 --preemptions 2 --samples 50")
endforeach()

add_executable(ctlpool_check_your_code "${PROJECT_SOURCE_DIR}/docs/examples/check_your_code.cpp")
target_link_libraries(ctlpool_check_your_code PRIVATE ctlpool::check ctlpool_warnings)
add_test(NAME example.check_your_code COMMAND "${kit}/expect.sh" 1 "commits == 1.*upload.parts_left"
                                              $<TARGET_FILE:ctlpool_check_your_code>)
set_tests_properties(example.check_your_code PROPERTIES LABELS example TIMEOUT 900
                     ENVIRONMENT "CTLPOOL_CHECK=--jobs 1 --seconds 600")

# setarch brings back the random addresses that ./run turns off: a replay must not depend on that.
foreach(subject twins litmus commands wrappers)
  add_test(NAME selftest.check_${subject}
           COMMAND setarch ${CMAKE_HOST_SYSTEM_PROCESSOR}
                   "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/test_${subject}.py")
  set_tests_properties(selftest.check_${subject} PROPERTIES LABELS selftest TIMEOUT 1800
                       ENVIRONMENT "PROGRAMS=$<TARGET_FILE:ctlpool_check_programs>")
endforeach()
