# SPDX-License-Identifier: MIT
# mini_pool.hpp and model_your_code.cpp are built with the models.
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

function(add_example name expected_output)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE ctlpool::ctlpool ctlpool_warnings ctlpool_asan ${ARGN})
  # These checks of every pointer are half the compile time, and the properties have them.
  set_source_files_properties(${name}.cpp PROPERTIES COMPILE_OPTIONS
                              -fno-sanitize=null,alignment,vptr,pointer-overflow)
  # PASS_REGULAR_EXPRESSION ignores the exit code, so the shell prints it.
  add_test(NAME example.${name} COMMAND sh -c "\"$0\"; echo exit $?" $<TARGET_FILE:example_${name}>)
  set_tests_properties(example.${name} PROPERTIES LABELS example TIMEOUT 120
                       PASS_REGULAR_EXPRESSION "^${expected_output}\nexit 0\n$")
endfunction()

add_example(first_pool "42")
add_example(futures "610\n-1\nctlpool: task cancelled: cancel.. was called\n200 200")
add_example(overload "max_size 8 is unreachable[^\n]*\ntimed out[^\n]*\n7\nrun by its owner")
add_example(timers "42 true")
add_example(coroutine "on a worker\nthe pool is shut down")
add_example(compose "27\ntext 4\n9801 3")
add_example(pipeline "one\ntwo\nthree")
add_example(retry "fetched at attempt 3\nfetched at attempt 3")
add_example(http_server "200 503" PkgConfig::httplib)
add_example(pinned_threads "indexer-1 on 1 CPU at nice 19")
add_example(prometheus "# HELP.*\nctlpool_completed_total 100[.0]*\n.*" prometheus-cpp::core)

# No distribution has stdexec. It is found where CMAKE_PREFIX_PATH leads to a checkout of it.
find_path(STDEXEC_INCLUDE stdexec/execution.hpp)
if(STDEXEC_INCLUDE)
  add_example(stdexec_scheduler "42\nstopped")
  target_include_directories(example_stdexec_scheduler SYSTEM PRIVATE "${STDEXEC_INCLUDE}")
  # Or its <execution> needs oneTBB wherever that is installed.
  target_compile_definitions(example_stdexec_scheduler PRIVATE _GLIBCXX_USE_TBB_PAR_BACKEND=0)
else()
  add_test(NAME example.stdexec_scheduler COMMAND sh -c "echo skipped: no stdexec; exit 77")
  set_tests_properties(example.stdexec_scheduler PROPERTIES LABELS example SKIP_RETURN_CODE 77)
endif()

add_test(NAME example.tables_match_the_kernel
         COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/check_tables.py"
                 "${PROJECT_SOURCE_DIR}" "${CTLPOOL_KERNEL_DIR}/ctlpool")
set_tests_properties(example.tables_match_the_kernel PROPERTIES LABELS example TIMEOUT 60)
