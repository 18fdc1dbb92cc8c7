# SPDX-License-Identifier: MIT
find_package(Python3 REQUIRED COMPONENTS Interpreter)

foreach(subject evidence run reach checkout genmc mutations lint docs)
  add_test(NAME selftest.${subject}_script
           COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/test_${subject}.py")
  set_tests_properties(selftest.${subject}_script PROPERTIES LABELS selftest TIMEOUT 300)
endforeach()

add_test(NAME example.docs_match_the_sources
         COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/docs.py" "${PROJECT_SOURCE_DIR}")
set_tests_properties(example.docs_match_the_sources PROPERTIES LABELS example TIMEOUT 60)
