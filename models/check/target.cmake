# SPDX-License-Identifier: MIT
# ctlpool::check. Whether ctlpool is installed or a subdirectory, the runtime is compiled in the
# project that uses it, and only if something links it. building.py does the same for the command.

if(TARGET ctlpool::check OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_LOADED)
  enable_language(CXX)
endif()

function(ctlpool_define_check here)
  file(READ "${here}/flags.json" flags)
  foreach(key program program_with_gcc runtime runtime_link)
    string(JSON ${key} GET "${flags}" ${key})
    separate_arguments(${key})
  endforeach()

  add_library(ctlpool_check SHARED EXCLUDE_FROM_ALL)
  # An imported target, unlike an alias, may be linked by one that is in an export set.
  add_library(ctlpool::check INTERFACE IMPORTED GLOBAL)
  target_link_libraries(ctlpool::check INTERFACE ctlpool_check)
  target_include_directories(ctlpool_check SYSTEM INTERFACE "${here}/include")
  cmake_path(GET here PARENT_PATH models)
  string(REGEX REPLACE "[][*]" "?" pattern "${models}")  # a glob takes brackets for a pattern
  foreach(folder execution calls system supervisor engine)
    file(GLOB sources CONFIGURE_DEPENDS "${pattern}/check/runtime/${folder}/*.cpp"
         "${pattern}/${folder}/*.cpp")
    string(JSON level GET "${flags}" folders ${folder})
    add_library(ctlpool_check_${folder} OBJECT EXCLUDE_FROM_ALL ${sources})
    target_compile_features(ctlpool_check_${folder} PRIVATE cxx_std_20)
    target_compile_options(ctlpool_check_${folder} PRIVATE ${runtime} ${level})
    set_target_properties(ctlpool_check_${folder} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    target_sources(ctlpool_check PRIVATE $<TARGET_OBJECTS:ctlpool_check_${folder}>)
  endforeach()
  target_link_options(ctlpool_check PRIVATE ${runtime_link})
  target_compile_options(ctlpool_check INTERFACE "$<$<COMPILE_LANGUAGE:C,CXX>:${program}>"
    "$<$<OR:$<COMPILE_LANG_AND_ID:C,GNU>,$<COMPILE_LANG_AND_ID:CXX,GNU>>:${program_with_gcc}>")
endfunction()

ctlpool_define_check("${CMAKE_CURRENT_LIST_DIR}")
