# SPDX-License-Identifier: MIT
# The checks, tests and benchmarks. A project that only uses ctlpool never reads this file.

option(BUILD_TESTING "Build the checks and the tests" ON)
option(CTLPOOL_BENCH "Build the benchmarks" OFF)
option(CTLPOOL_SANITIZE "Build the Catch2 tests and the examples with ASan and UBSan" ON)

set(catch_parts proptests proptests/against_spec)
# Ninja starts in this order, and proptests is the longest job.
set(all_parts proptests specs models/check models/check/tests models models/mutants
              proptests/against_spec proptests/conformance proptests/vendoring proptests/platform
              tsan docs/examples tools)
set(CTLPOOL_PARTS "${all_parts}" CACHE STRING "The folders of checks and tests to configure")
foreach(part IN LISTS CTLPOOL_PARTS)
  if(NOT part IN_LIST all_parts)
    message(FATAL_ERROR "CTLPOOL_PARTS names '${part}', which is none of: ${all_parts}")
  endif()
endforeach()

set(CMAKE_CXX_STANDARD 20 CACHE STRING "The C++ standard of the checks and tests")
set(CMAKE_CXX_EXTENSIONS OFF)

add_library(ctlpool_warnings INTERFACE)
target_compile_options(ctlpool_warnings INTERFACE -Wall -Wextra -Wconversion -Wshadow -Werror)

if(CTLPOOL_BENCH)
  add_subdirectory(bench)
endif()
if(NOT BUILD_TESTING)
  return()
endif()

enable_testing()
add_custom_target(checks)    # what ./run verify needs
add_custom_target(portable)  # what each compiler of ./run matrix builds

if(CTLPOOL_KERNEL_HASH)
  target_compile_definitions(ctlpool INTERFACE
                             "$<BUILD_INTERFACE:CTLPOOL_KERNEL_HASH=${CTLPOOL_KERNEL_HASH}>")
endif()

# Sanitizers belong to targets, not to build folders, so that no file is compiled twice.
add_library(ctlpool_asan INTERFACE)
if(CTLPOOL_SANITIZE)
  set(asan_flags -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(ctlpool_asan INTERFACE ${asan_flags} -g1)
  target_link_options(ctlpool_asan INTERFACE ${asan_flags})
endif()

add_library(ctlpool_tsan INTERFACE)
target_compile_options(ctlpool_tsan INTERFACE -fsanitize=thread -g1)
target_link_options(ctlpool_tsan INTERFACE -fsanitize=thread)

foreach(part IN LISTS all_parts)
  if(NOT part IN_LIST CTLPOOL_PARTS)
    continue()
  endif()
  if(part IN_LIST catch_parts AND NOT TARGET ctlpool_catch)
    find_package(Catch2 REQUIRED)
    find_package(rapidcheck REQUIRED)
    add_library(ctlpool_catch INTERFACE)
    target_include_directories(ctlpool_catch INTERFACE "${PROJECT_SOURCE_DIR}/proptests")
    target_compile_definitions(ctlpool_catch INTERFACE CATCH_CONFIG_FAST_COMPILE)
    target_link_libraries(ctlpool_catch INTERFACE Catch2::Catch2WithMain rapidcheck ctlpool_asan)
  endif()
  add_subdirectory(${part})
endforeach()

if(CTLPOOL_VERIFY)  # set by the presets
  include(tools/verify.cmake)
endif()
