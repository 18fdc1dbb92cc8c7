# SPDX-License-Identifier: MIT

# Each area is one file, one Catch2 tag and one CTest test.
set(areas word duration queues task memory options growth shutdown rejection futures invoke timers
          waiting lifetimes recursion inheritance
          threads monitoring coroutines reentry fault_races fault_errors fault_resources
          trace_format contention rare_paths)

list(TRANSFORM areas APPEND .cpp OUTPUT_VARIABLE sources)
foreach(area continuations groups follow_ups corners asio)
  list(APPEND areas ${area})
  list(APPEND sources compose/${area}.cpp)
endforeach()
add_executable(ctlpool_tests ${sources} support/allocations.cpp)
target_link_libraries(ctlpool_tests PRIVATE ctlpool::ctlpool ctlpool_warnings ctlpool_catch)
target_compile_definitions(ctlpool_tests PRIVATE CTLPOOL_JDK_DIR="${CMAKE_CURRENT_SOURCE_DIR}/jdk")
set_target_properties(ctlpool_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 15)

add_library(ctlpool_test_plugin MODULE support/plugin.cpp)
target_link_libraries(ctlpool_test_plugin PRIVATE ctlpool::ctlpool ctlpool_warnings)
set_target_properties(ctlpool_test_plugin PROPERTIES CXX_VISIBILITY_PRESET hidden)
add_dependencies(ctlpool_tests ctlpool_test_plugin)
target_link_libraries(ctlpool_tests PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(ctlpool_tests PRIVATE
                           CTLPOOL_PLUGIN="$<TARGET_FILE:ctlpool_test_plugin>")

foreach(area IN LISTS areas)
  add_test(NAME property.${area} COMMAND ctlpool_tests "[${area}]")
  set_tests_properties(property.${area} PROPERTIES LABELS "property;asan" TIMEOUT 180
                       ENVIRONMENT RC_PARAMS=seed=1 FAIL_REGULAR_EXPRESSION "No tests ran")
endforeach()

add_executable(jdk_replay jdk/main.cpp)
target_link_libraries(jdk_replay PRIVATE ctlpool::ctlpool ctlpool_warnings ctlpool_asan)

foreach(trace basic remove)
  add_test(NAME property.jdk_${trace}
           COMMAND jdk_replay "${CMAKE_CURRENT_SOURCE_DIR}/jdk/${trace}.trace")
  set_tests_properties(property.jdk_${trace} PROPERTIES LABELS "property;asan" TIMEOUT 180)
endforeach()
