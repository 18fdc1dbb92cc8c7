# SPDX-License-Identifier: MIT
cmake_minimum_required(VERSION 3.21)
include(tools/cmake/version.cmake)
ctlpool_read_version(ctlpool_version "${CMAKE_CURRENT_SOURCE_DIR}/kernel/ctlpool/core/version.hpp")
project(ctlpool VERSION ${ctlpool_version} LANGUAGES CXX
        DESCRIPTION "A model-checked thread pool in header-only C++20")

option(CTLPOOL_INSTALL "Give ctlpool install rules" ${PROJECT_IS_TOP_LEVEL})
set(CTLPOOL_KERNEL_DIR "${PROJECT_SOURCE_DIR}/kernel" CACHE PATH
    "The folder that holds ctlpool/. Point it at your own copy to check that copy.")
if(NOT EXISTS "${CTLPOOL_KERNEL_DIR}/ctlpool/core/lifecycle.hpp")
  message(FATAL_ERROR "CTLPOOL_KERNEL_DIR is '${CTLPOOL_KERNEL_DIR}', "
                      "which has no ctlpool/core/lifecycle.hpp")
endif()

find_package(Threads REQUIRED)
add_library(ctlpool INTERFACE)
add_library(ctlpool::ctlpool ALIAS ctlpool)
target_include_directories(ctlpool INTERFACE "$<BUILD_INTERFACE:${CTLPOOL_KERNEL_DIR}>")
target_compile_features(ctlpool INTERFACE cxx_std_20)
target_link_libraries(ctlpool INTERFACE Threads::Threads)

include(tools/cmake/glob.cmake)

if(CTLPOOL_INSTALL)
  include(tools/cmake/install.cmake)
endif()
# A vendored copy may leave the two checkers out.
include(models/check/target.cmake OPTIONAL)
if(PROJECT_IS_TOP_LEVEL)
  include(tools/cmake/develop.cmake)
elseif(EXISTS "${PROJECT_SOURCE_DIR}/models/relacy")
  include(tools/cmake/embedded_model.cmake)
endif()
