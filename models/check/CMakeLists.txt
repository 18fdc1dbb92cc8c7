# SPDX-License-Identifier: MIT
# The checker on ctlpool's own pools. The checker's target is in target.cmake.

foreach(folder execution calls system supervisor engine)
  target_link_libraries(ctlpool_check_${folder} PRIVATE ctlpool_warnings)
endforeach()

set(sources ourselves/pools.cpp ourselves/compose.cpp)
add_executable(ctlpool_checked_pools ${sources})
set_target_properties(ctlpool_checked_pools PROPERTIES UNITY_BUILD ON)
target_link_libraries(ctlpool_checked_pools PRIVATE ctlpool::ctlpool ctlpool::check ctlpool_warnings)
target_compile_options(ctlpool_checked_pools PRIVATE -O1)
add_dependencies(checks ctlpool_checked_pools)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
set(declaration "^SCENARIO\\(([a-z_]+), ([0-9]+), \"([A-Za-z ]+)\"")
set(scenarios "")
foreach(source IN LISTS sources)
  file(STRINGS ${source} declared REGEX "^SCENARIO")
  list(APPEND scenarios ${declared})
endforeach()
foreach(scenario IN LISTS scenarios)
  if(NOT scenario MATCHES "${declaration}")
    message(FATAL_ERROR "cannot read '${scenario}' in ourselves/")
  endif()
  set(name ${CMAKE_MATCH_1})
  set(promises ${CMAKE_MATCH_3})
  # The goals end the search, so the seconds only stop a hang.
  set(options "--preemptions ${CMAKE_MATCH_2} --samples 200 --jobs 1 --seconds 600")
  if(name MATCHES "_under_faults$")
    string(APPEND options " --faults 1")
  endif()
  add_test(NAME check.${name} COMMAND $<TARGET_FILE:ctlpool_checked_pools> ${name})
  set_tests_properties(check.${name} PROPERTIES LABELS check TIMEOUT 900 ENVIRONMENT
    "CTLPOOL_CHECK=${options};CTLPOOL_CHECK_NAME=${name};CTLPOOL_CHECK_PROMISES=${promises}")
endforeach()
