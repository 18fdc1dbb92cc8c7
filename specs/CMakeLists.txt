# SPDX-License-Identifier: MIT

# The twin. It sees no kernel header, so that it can disagree with the kernel.
set(twin twin/pool.cpp twin/promises.cpp futures/twin.cpp timers/twin.cpp waits/twin.cpp
         groups/twin.cpp)
add_library(ctlpool_spec STATIC ${twin})
target_include_directories(ctlpool_spec PUBLIC .)

add_library(ctlpool_explorer OBJECT explorer/config.cpp explorer/faults.cpp explorer/graph.cpp
                                    explorer/main.cpp explorer/projection.cpp explorer/scenario.cpp
                                    futures/scenario.cpp timers/scenario.cpp waits/scenario.cpp
                                    groups/scenario.cpp)
add_executable(ctlpool_explore)
target_link_libraries(ctlpool_explore PRIVATE ctlpool_explorer ctlpool_spec)

add_executable(ctlpool_word_sweep ../models/word_sweep.cpp)
target_link_libraries(ctlpool_word_sweep PRIVATE ctlpool::ctlpool)
target_include_directories(ctlpool_word_sweep PRIVATE .)

foreach(target ctlpool_spec ctlpool_explorer ctlpool_explore ctlpool_word_sweep)
  target_link_libraries(${target} PRIVATE ctlpool_warnings)
  target_compile_options(${target} PRIVATE -O2)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  add_dependencies(checks ${target})
endforeach()

# The explorer again, counting the branches that the twin takes. Only GCC's counts can be read.
add_executable(ctlpool_explore_counted ${twin})
target_link_libraries(ctlpool_explore_counted PRIVATE ctlpool_explorer)
set_target_properties(ctlpool_explore_counted PROPERTIES UNITY_BUILD ON)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_compile_options(ctlpool_explore_counted PRIVATE -O0 --coverage)
  target_link_options(ctlpool_explore_counted PRIVATE --coverage)
endif()
add_dependencies(checks ctlpool_explore_counted)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
set(python ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR})

# add_spec_check(KIND.NAME LABELS COMMAND...)
function(add_spec_check name labels)
  add_test(NAME ${name} COMMAND ${python}/reuse.py ${CMAKE_CURRENT_BINARY_DIR}/passed ${name} ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS "${labels}" TIMEOUT 900 SKIP_RETURN_CODE 77)
endfunction()

set(explore $<TARGET_FILE:ctlpool_explore>)
set(tlc ${python}/tlc.py)
set(prove ${python}/prove.py)

# add_spec(NAME CONFIG_FOLDER SUFFIX). The suffix tells its checks from the other specs'.
macro(add_spec spec folder suffix)
  ctlpool_glob(tlc_configs ${folder}/*.cfg)
  ctlpool_glob(large_configs ${folder}/large/*.cfg)
  ctlpool_glob(deep_configs ${folder}/deep/*.cfg)
  set(which --spec ${spec})
  foreach(config IN LISTS tlc_configs large_configs deep_configs)
    get_filename_component(name ${config} NAME_WE)
    if(config IN_LIST deep_configs)
      add_spec_check(spec.${name} "spec;deep" ${explore} ${which} ${config})
    else()
      add_spec_check(spec.${name} spec ${explore} ${which} ${config})
    endif()
    if(config IN_LIST tlc_configs)
      add_spec_check(spec.tlc_${name} spec ${tlc} ${which} check ${name} ${explore})
    endif()
  endforeach()
  add_spec_check(spec.tlc_record${suffix} spec ${tlc} ${which} compare ${explore})
  add_spec_check(spec.tlc_faults${suffix} spec ${tlc} ${which} check-faults)
  add_spec_check(spec.faults${suffix} spec ${tlc} ${which} compare-faults ${explore})
  add_spec_check(spec.branches${suffix} spec ${python}/branches.py ${which} ${CMAKE_CXX_COMPILER_ID}
                 $<TARGET_FILE:ctlpool_explore_counted> ${CMAKE_CURRENT_BINARY_DIR})
endmacro()

add_spec(futures futures/configs _futures)
add_spec(timers timers/configs _timers)
add_spec(waits waits/configs _waits)
add_spec(groups groups/configs _groups)
add_spec(pool configs "")  # last, as the proofs below take its configurations
add_spec_check(spec.config_syntax spec ${python}/config_syntax.py ${explore})

foreach(name induction premises broken_cas pool pool_cvc5 pool_premises)
  add_spec_check(proof.${name} proof ${prove} ${name})
endforeach()
foreach(name futures waits)
  add_spec_check(proof.${name} proof ${prove} ${name})
  add_spec_check(proof.${name}_premises proof ${prove} ${name}_premises ${explore})
endforeach()
add_spec_check(proof.pool_jdk_rule proof ${prove} pool_jdk_rule
               ${explore} --changes ${CMAKE_CURRENT_SOURCE_DIR}/configs/jdk_rule.cfg)
add_spec_check(proof.explored proof
               ${prove} explored ${explore} --changes ${tlc_configs} ${large_configs})
add_spec_check(proof.explored_deep "proof;deep"
               ${prove} explored_deep ${explore} --changes ${deep_configs})
add_spec_check(proof.word_sweep proof $<TARGET_FILE:ctlpool_word_sweep>)
