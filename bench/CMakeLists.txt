# SPDX-License-Identifier: MIT
# One program for each pool, so that no pool runs on another's allocator or beside its threads.
find_package(benchmark REQUIRED)
find_package(TBB REQUIRED)
add_custom_target(bench)

function(add_bench name source)
  add_executable(bench_${name} ${source})
  target_compile_options(bench_${name} PRIVATE -O2)
  target_link_libraries(bench_${name} PRIVATE benchmark::benchmark_main Threads::Threads
                                              ctlpool_warnings ${ARGN})
  target_compile_features(bench_${name} PRIVATE cxx_std_20)
  set_target_properties(bench_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                 "${PROJECT_BINARY_DIR}/bin")
  add_dependencies(bench bench_${name})
endfunction()

add_bench(ctlpool pools/ctlpool.cpp ctlpool::ctlpool)
add_bench(footprint footprint.cpp ctlpool::ctlpool)
add_bench(ring pools/ring.cpp)
add_bench(mutex pools/mutex.cpp)
add_bench(moodycamel pools/moodycamel.cpp)
add_bench(asio pools/asio.cpp)
add_bench(tbb pools/tbb.cpp TBB::tbb)
foreach(pool ctlpool tbb) # below -O3, g++ vectorises almost no loop
  target_sources(bench_${pool} PRIVATE pools/${pool}_fork_join.cpp)
  set_source_files_properties(pools/${pool}_fork_join.cpp PROPERTIES COMPILE_OPTIONS -O3)
endforeach()

# The scripts build these themselves. The target is for the lint.
add_library(scripts_programs OBJECT EXCLUDE_FROM_ALL checker/locks.cpp checker/googletest.cpp
            checker/pool.cpp compiled/one_submit.cpp compiled/thens.cpp compiled/with_async.cpp)
target_link_libraries(scripts_programs PRIVATE ctlpool::ctlpool ctlpool_warnings)
target_compile_definitions(scripts_programs PRIVATE THENS=1)
set_target_properties(scripts_programs PROPERTIES UNITY_BUILD OFF)

# Debian has neither of these. They join in when CMAKE_PREFIX_PATH leads to them.
find_path(TASKFLOW_INCLUDE taskflow/taskflow.hpp)
if(TASKFLOW_INCLUDE)
  add_bench(taskflow pools/taskflow.cpp)
  target_include_directories(bench_taskflow SYSTEM PRIVATE "${TASKFLOW_INCLUDE}")
endif()
find_path(FOLLY_INCLUDE folly/Executor.h)
if(FOLLY_INCLUDE)
  find_library(FOLLY_LIBRARY folly REQUIRED)
  cmake_path(GET FOLLY_LIBRARY PARENT_PATH folly_libraries)
  add_bench(folly pools/folly.cpp folly glog fmt)
  target_link_directories(bench_folly PRIVATE "${folly_libraries}")
  target_include_directories(bench_folly SYSTEM PRIVATE "${FOLLY_INCLUDE}")
  target_compile_definitions(bench_folly PRIVATE GLOG_USE_GLOG_EXPORT)
endif()
