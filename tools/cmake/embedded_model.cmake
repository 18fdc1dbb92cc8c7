# SPDX-License-Identifier: MIT
# ctlpool::model for a project that has ctlpool as a subdirectory. It is compiled, and needs Relacy's
# headers, only if something links it.

include("${CMAKE_CURRENT_LIST_DIR}/relacy.cmake")
ctlpool_find_relacy_later()

string(REGEX REPLACE "[][*]" "?" pattern "${PROJECT_SOURCE_DIR}")  # a glob takes brackets for one
file(GLOB harness "${pattern}/models/engine/*.cpp" "${pattern}/models/relacy/*.cpp")
add_library(ctlpool_model STATIC EXCLUDE_FROM_ALL ${harness})
add_library(ctlpool::model ALIAS ctlpool_model)
target_link_libraries(ctlpool_model PUBLIC ctlpool ${CMAKE_DL_LIBS} PRIVATE ctlpool::relacy)
target_compile_options(ctlpool_model PRIVATE -O1 -w)
set_target_properties(ctlpool_model PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(models/relacy/relacy.cpp models/relacy/main.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include/ctlpool")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/models/relacy" "${PROJECT_BINARY_DIR}/include/ctlpool/model"
     SYMBOLIC)
target_include_directories(ctlpool_model INTERFACE "${PROJECT_BINARY_DIR}/include")
