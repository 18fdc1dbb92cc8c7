# SPDX-License-Identifier: MIT

# Each area is one file, one Catch2 tag and one CTest test, all of the same name.
set(parts word duration queues task contention seam waits)
set(executor options growth shutdown rejection futures invoke timers waiting recursion monitoring
             coroutines reentry rare_paths statements)
set(process memory bursts lifetimes inheritance threads)
set(faults fault_races fault_errors fault_resources)
set(compose continuations followers waiters groups loops graphs sharing follow_ups corners hardship
            structured flat_groups asio)
set(jdk trace_format)

foreach(folder parts executor process faults compose jdk)
  foreach(area IN LISTS ${folder})
    list(APPEND areas ${area})
    list(APPEND sources ${folder}/${area}.cpp)
  endforeach()
endforeach()
add_executable(ctlpool_tests ${sources} support/allocations.cpp)
target_link_libraries(ctlpool_tests PRIVATE ctlpool::ctlpool ctlpool_warnings ctlpool_catch)
target_compile_definitions(ctlpool_tests PRIVATE CTLPOOL_JDK_DIR="${CMAKE_CURRENT_SOURCE_DIR}/jdk")
# One translation unit, since each one more would instantiate and instrument the pools again.
set_target_properties(ctlpool_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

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
