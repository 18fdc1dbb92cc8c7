# SPDX-License-Identifier: MIT
# The trials build these sources themselves, outside the checkout. Lint finds them here.
add_library(ctlpool_trial_sources OBJECT EXCLUDE_FROM_ALL first_task.cpp core_only.cpp)
target_include_directories(ctlpool_trial_sources PRIVATE "${PROJECT_SOURCE_DIR}/docs/examples")
target_link_libraries(ctlpool_trial_sources PRIVATE ctlpool::ctlpool)
set_target_properties(ctlpool_trial_sources PROPERTIES UNITY_BUILD OFF)

foreach(name tour no_exceptions)
  add_executable(ctlpool_${name} ${name}.cpp)
  target_link_libraries(ctlpool_${name} PRIVATE ctlpool::ctlpool ctlpool_warnings)
  add_dependencies(portable ctlpool_${name})
  add_test(NAME vendoring.${name} COMMAND ctlpool_${name})
  set_tests_properties(vendoring.${name} PROPERTIES LABELS "vendoring;portable" TIMEOUT 60)
endforeach()
target_compile_options(ctlpool_no_exceptions PRIVATE -fno-exceptions -fno-rtti)

# One test for each test_ method.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(relacy "FOUND_RELACY=${CMAKE_BINARY_DIR}/ctlpool_relacy/relacy")
foreach(script routes.py single_header.py headers.py own_kernel.py package_managers.py
               relacy_version.py workflow.py wrong_calls.py)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
  file(STRINGS ${script} methods REGEX "def test_")
  list(TRANSFORM methods REPLACE ".*def test_([a-z_]+).*" "\\1")
  foreach(name IN LISTS methods)
    add_test(NAME vendoring.${name}
             COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/${script}" -k *.test_${name})
    set_tests_properties(vendoring.${name} PROPERTIES LABELS vendoring TIMEOUT 900
                         SKIP_RETURN_CODE 77 ENVIRONMENT
                         "CXX=${CMAKE_CXX_COMPILER};CTLPOOL_KERNEL_DIR=${CTLPOOL_KERNEL_DIR};${relacy}")
  endforeach()
endforeach()
