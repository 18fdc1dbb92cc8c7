# SPDX-License-Identifier: MIT

# The twin. It sees no kernel header, so that it can disagree with the kernel.
add_library(ctlpool_spec STATIC twin/pool.cpp twin/promises.cpp)
target_include_directories(ctlpool_spec PUBLIC .)

add_executable(ctlpool_explore explorer/main.cpp explorer/scenario.cpp)
target_link_libraries(ctlpool_explore PRIVATE ctlpool_spec)

add_executable(ctlpool_word_sweep ../models/word_sweep.cpp)
target_link_libraries(ctlpool_word_sweep PRIVATE ctlpool::ctlpool)
target_include_directories(ctlpool_word_sweep PRIVATE .)

foreach(target ctlpool_spec ctlpool_explore ctlpool_word_sweep)
  target_link_libraries(${target} PRIVATE ctlpool_warnings)
  target_compile_options(${target} PRIVATE -O2)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
  add_dependencies(checks ${target})
endforeach()

# add_spec_check(KIND.NAME LABELS COMMAND...)
function(add_spec_check name labels)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS "${labels}" TIMEOUT 900 SKIP_RETURN_CODE 77)
endfunction()

set(explore $<TARGET_FILE:ctlpool_explore>)
set(tlc python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/tlc.py)
set(prove python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/prove.py)

ctlpool_glob(tlc_configs configs/*.cfg)
ctlpool_glob(large_configs configs/large/*.cfg)
ctlpool_glob(deep_configs configs/deep/*.cfg)

foreach(config IN LISTS tlc_configs large_configs deep_configs)
  get_filename_component(name ${config} NAME_WE)
  if(config IN_LIST deep_configs)
    add_spec_check(spec.${name} "spec;deep" ${explore} ${config})
  else()
    add_spec_check(spec.${name} spec ${explore} ${config})
  endif()
  if(config IN_LIST tlc_configs)
    add_spec_check(spec.tlc_${name} spec ${tlc} check ${name})
  endif()
endforeach()
add_spec_check(spec.tlc_record spec ${tlc} compare ${explore})

foreach(name induction premises broken_cas)
  add_spec_check(proof.${name} proof ${prove} ${name})
endforeach()
add_spec_check(proof.explored proof
               ${prove} explored ${explore} --changes ${tlc_configs} ${large_configs})
add_spec_check(proof.explored_deep "proof;deep"
               ${prove} explored_deep ${explore} --changes ${deep_configs})
add_spec_check(proof.word_sweep proof $<TARGET_FILE:ctlpool_word_sweep>)
