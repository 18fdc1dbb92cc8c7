# SPDX-License-Identifier: MIT
# Known mistakes, planted in a copy of the kernel. See docs/kernel/mutants.md.

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
set(python "${Python3_EXECUTABLE}" -B)
set(tools "${PROJECT_SOURCE_DIR}/tools")

add_library(ctlpool_without_refinement STATIC without_refinement.cpp)
target_link_libraries(ctlpool_without_refinement PRIVATE ctlpool_spec ctlpool_warnings)

# The scripts call the compiler themselves, because a mutant that does not compile is a verdict.
set(toolchain "${CMAKE_CURRENT_BINARY_DIR}/toolchain.txt")
file(GENERATE OUTPUT "${toolchain}" CONTENT "\
compiler=${CMAKE_CXX_COMPILER}
kernel=${CTLPOOL_KERNEL_DIR}
kernel_hash=${CTLPOOL_KERNEL_HASH}
includes=$<TARGET_PROPERTY:ctlpool_model,INTERFACE_INCLUDE_DIRECTORIES>
libraries=$<TARGET_FILE:ctlpool_without_refinement>;$<TARGET_FILE:ctlpool_refinement>;\
$<TARGET_FILE:ctlpool_spec>;$<TARGET_FILE:ctlpool_model>
")

ctlpool_glob(catalogue catalogue/*.toml)
ctlpool_glob(inputs IN "${PROJECT_SOURCE_DIR}" tools/catalogue*.py tools/planting.py tools/*.hpp
             models/races/*
             models/engine/*.hpp models/relacy/*.hpp models/refinement/*.hpp docs/examples/*.hpp)
ctlpool_glob(headers RECURSE IN "${CTLPOOL_KERNEL_DIR}" ctlpool/*)
set(switched "${CMAKE_CURRENT_BINARY_DIR}/switched_models")
add_custom_command(OUTPUT "${switched}"
                   COMMAND ${python} "${tools}/mutants.py" build "${toolchain}" "${switched}"
                   DEPENDS "${toolchain}" ${catalogue} ${inputs} ${headers}
                           ctlpool_without_refinement ctlpool_refinement ctlpool_spec ctlpool_model
                   VERBATIM)
add_custom_target(ctlpool_mutants ALL DEPENDS "${switched}")
add_dependencies(checks ctlpool_mutants)

# The Asio adapter is not on the seam, so its tests judge its mutants. They use the same copy.
find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)
set(asio_tests "${PROJECT_SOURCE_DIR}/proptests/compose/asio.cpp")
add_executable(switched_tests "${asio_tests}")
target_include_directories(switched_tests PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/kernel"
                                                  "${PROJECT_SOURCE_DIR}/proptests")
target_link_libraries(switched_tests PRIVATE Catch2::Catch2WithMain rapidcheck Threads::Threads)
target_compile_options(switched_tests PRIVATE -w -O0)
set_target_properties(switched_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_dependencies(switched_tests ctlpool_mutants)
add_dependencies(checks switched_tests)

# add_script_test(NAME LABELS SCRIPT ARGUMENTS...)
function(add_script_test name labels script)
  add_test(NAME ${name} COMMAND ${python} "${tools}/${script}" ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS "${labels}" TIMEOUT 900 SKIP_RETURN_CODE 77)
endfunction()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${catalogue})
execute_process(COMMAND ${python} "${tools}/mutants.py" tests OUTPUT_VARIABLE tests
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
foreach(test IN LISTS tests)
  string(REGEX MATCH "^(([a-z]+).*\\.([^.]+)) (.+)$" parts "${test}")
  add_script_test(${CMAKE_MATCH_1} ${CMAKE_MATCH_2} mutants.py check "${toolchain}"
                  "${CMAKE_CURRENT_BINARY_DIR}/${CMAKE_MATCH_4}" ${CMAKE_MATCH_3})
endforeach()

add_script_test(mutant.spec mutant mutate_spec.py "${CMAKE_CURRENT_BINARY_DIR}/spec"
                "${CMAKE_CXX_COMPILER}" $<TARGET_OBJECTS:ctlpool_explorer>)
set_tests_properties(mutant.spec PROPERTIES PROCESSORS 2)

add_script_test(selftest.mutants selftest test_mutants.py "${toolchain}" "${switched}")
