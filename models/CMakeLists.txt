# SPDX-License-Identifier: MIT
# The Relacy harness, its own tests, and one model per race.

include("${PROJECT_SOURCE_DIR}/tools/cmake/relacy.cmake")
ctlpool_find_relacy(FATAL_ERROR)

# Here as when installed, the harness is included as <ctlpool/model/model.hpp>.
set(include_dir "${CMAKE_CURRENT_BINARY_DIR}/include")
file(MAKE_DIRECTORY "${include_dir}/ctlpool")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/relacy" "${include_dir}/ctlpool/model" SYMBOLIC)

# It includes no kernel header, so one build serves every mutant.
ctlpool_glob(harness engine/*.cpp relacy/*.cpp)
add_library(ctlpool_model STATIC ${harness})
add_library(ctlpool::model ALIAS ctlpool_model)
target_include_directories(ctlpool_model INTERFACE "${include_dir}")
target_link_libraries(ctlpool_model PRIVATE ctlpool::relacy ctlpool_warnings
                                    INTERFACE ctlpool::ctlpool)
target_compile_options(ctlpool_model PRIVATE -O2)
set_target_properties(ctlpool_model PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# Relacy's macros stay in one object, and main() in one that a program with its own leaves out.
set_source_files_properties(relacy/relacy.cpp relacy/main.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

ctlpool_glob(selftests selftest/*.cpp)
add_executable(ctlpool_model_selftest ${selftests})
target_link_libraries(ctlpool_model_selftest PRIVATE ctlpool::model ctlpool_warnings)
target_compile_options(ctlpool_model_selftest PRIVATE -O1)
set_target_properties(ctlpool_model_selftest PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
add_test(NAME selftest.harness COMMAND ctlpool_model_selftest)
set_tests_properties(selftest.harness PROPERTIES LABELS selftest TIMEOUT 600)

# No unity build: mutants/without_refinement.cpp replaces two of these objects when it links.
ctlpool_glob(refinement refinement/*.cpp)
add_library(ctlpool_refinement STATIC ${refinement})
target_link_libraries(ctlpool_refinement PUBLIC ctlpool_spec ctlpool::model
                                         PRIVATE ctlpool_warnings)
target_compile_options(ctlpool_refinement PRIVATE -O2)

# One translation unit, so that each pool is instantiated once. Every file also compiles alone.
ctlpool_glob(races races/*.cpp)
add_library(ctlpool_races OBJECT ${races})
target_link_libraries(ctlpool_races PUBLIC ctlpool_refinement PRIVATE ctlpool_warnings)
target_compile_options(ctlpool_races PRIVATE -O1)
set_target_properties(ctlpool_races PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_executable(ctlpool_models)
target_link_libraries(ctlpool_models PRIVATE ctlpool_races)
add_dependencies(checks ctlpool_models)

# The names are read from the sources, so that tests can be listed and chosen before a build.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${races})
set(literal "\"[^][\";\\\n]+\"")
set(name_before_promises "{${literal},[ \n]*promises")
set(model_and_name "Model[ \n]+[A-Za-z0-9_]+[({ \n]+(\\.name *= *)?${literal}")
set(model_names "")
foreach(race IN LISTS races)
  file(READ "${race}" text)
  string(REGEX MATCHALL "${name_before_promises}|${model_and_name}" declarations "${text}")
  list(TRANSFORM declarations REPLACE "^[^\"]*\"([^\"]+)\".*" "\\1")
  list(APPEND model_names ${declarations})
endforeach()
foreach(name IN LISTS model_names)
  add_test(NAME "model.${name}" COMMAND $<TARGET_FILE:ctlpool_models> -- "${name}")
  set_tests_properties("model.${name}" PROPERTIES LABELS model TIMEOUT 7200)
endforeach()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME model.none_is_left_out
         COMMAND Python3::Interpreter -B "${PROJECT_SOURCE_DIR}/tools/models_left_out.py"
                 $<TARGET_FILE:ctlpool_models> ${model_names})
set_tests_properties(model.none_is_left_out PROPERTIES LABELS model TIMEOUT 60)

add_executable(ctlpool_reduction_check reduction_check.cpp)
target_link_libraries(ctlpool_reduction_check PRIVATE ctlpool_races ctlpool_warnings)
add_test(NAME selftest.reductions COMMAND ctlpool_reduction_check)
set_tests_properties(selftest.reductions PROPERTIES LABELS selftest TIMEOUT 3600)

# The example has a model that must fail, so it also serves to test the runner.
add_executable(ctlpool_model_your_code "${PROJECT_SOURCE_DIR}/docs/examples/model_your_code.cpp")
target_link_libraries(ctlpool_model_your_code PRIVATE ctlpool::model ctlpool_warnings)
add_test(NAME selftest.runner
         COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/selftest/runner.py"
                 $<TARGET_FILE:ctlpool_model_your_code> $<TARGET_FILE:ctlpool_models>
                 ${model_names})
set_tests_properties(selftest.runner PROPERTIES LABELS "selftest;example" TIMEOUT 600)

add_subdirectory(weak)
include(refinement_checks.cmake)
