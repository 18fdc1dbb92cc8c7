# SPDX-License-Identifier: MIT
find_package(Python3 REQUIRED COMPONENTS Interpreter)

foreach(subject evidence run reuse reach checkout genmc mutations lint docs walk_through)
  add_test(NAME selftest.${subject}_script
           COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/test_${subject}.py")
  set_tests_properties(selftest.${subject}_script PROPERTIES LABELS selftest TIMEOUT 300)
endforeach()

add_test(NAME example.docs_match_the_sources
         COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/docs.py" "${PROJECT_SOURCE_DIR}")
set_tests_properties(example.docs_match_the_sources PROPERTIES LABELS example TIMEOUT 60)

# They share a build folder, so that the checker's runtime is compiled once.
function(follow_page name)
  add_test(NAME example.${name}
           COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/walk_through.py" ${ARGN}
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(example.${name} PROPERTIES LABELS example TIMEOUT 900 RESOURCE_LOCK reader
                       ENVIRONMENT "CTLPOOL_BUILD_DIR=${CMAKE_CURRENT_BINARY_DIR}/reader"
                       ENVIRONMENT_MODIFICATION "CTLPOOL_EVIDENCE_DIR=unset:")
endfunction()

follow_page(readme README.md --in-checkout)
foreach(reader use check review)
  follow_page(walk_through_${reader} docs/${reader}/walk-through.md)
endforeach()
