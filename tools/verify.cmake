# SPDX-License-Identifier: MIT
# What ./run verify adds to the parts: a check that every header compiles, and counters that show
# which code of the kernel each kind of check runs.

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
set(tools "${CMAKE_CURRENT_LIST_DIR}")
set(folder "${PROJECT_BINARY_DIR}/reach")

ctlpool_glob(headers RECURSE IN "${CTLPOOL_KERNEL_DIR}" ctlpool/*.hpp ctlpool/*.h)
list(TRANSFORM headers REPLACE ".+" "#include \"\\0\"\n")
list(JOIN headers "" includes)
file(WRITE "${folder}/every_header.cpp" "${includes}")
add_test(NAME header.all_compile
         COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 -fsyntax-only "-I${CTLPOOL_KERNEL_DIR}"
                 "$<TARGET_PROPERTY:ctlpool_warnings,INTERFACE_COMPILE_OPTIONS>"
                 "${folder}/every_header.cpp" COMMAND_EXPAND_LISTS)
set_tests_properties(header.all_compile PROPERTIES LABELS header TIMEOUT 300)

# Only clang counts regions within a line, such as the return of `if (rare) return;`. It is chosen
# target by target, so that the programs which are counted are the checks themselves.
function(build_with_clang target)
  set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "${tools}/with_clang.sh"
                                             CXX_LINKER_LAUNCHER "${tools}/with_clang.sh")
endfunction()

# The counts go nowhere unless LLVM_PROFILE_FILE is set. Relocated, they can live in that file, and
# so survive a test's child that aborts. A region's count may be the difference of two counters,
# which is why real threads must lose no increment.
file(CONFIGURE OUTPUT "${folder}/counted.txt" CONTENT "src:*/ctlpool/*.hpp\nsrc:*/ctlpool/*.h\n")
function(add_counters target kind)
  build_with_clang(${target})
  target_compile_options(${target} PRIVATE -fprofile-instr-generate=/dev/null -fcoverage-mapping
                         "-fprofile-list=${folder}/counted.txt" "SHELL:-mllvm -runtime-counter-relocation")
  if(NOT kind STREQUAL "model")
    target_compile_options(${target} PRIVATE -fprofile-update=atomic)
  endif()
  target_link_options(${target} PUBLIC -fprofile-instr-generate)
endfunction()

set(programs "")
function(count_program target kind)
  add_dependencies(checks ${target})
  set(programs ${programs} "${kind}=$<TARGET_FILE:${target}>" PARENT_SCOPE)
endfunction()

if(TARGET ctlpool_races)
  # The models are most of a run's time, and clang's harness takes a sixth fewer instructions.
  foreach(target ctlpool_model ctlpool_refinement ctlpool_spec ctlpool_explorer)
    build_with_clang(${target})
  endforeach()
  # Each simulated operation is a chain of small calls, and inlining them saves a tenth more.
  foreach(target ctlpool_model ctlpool_refinement)
    target_compile_options(${target} PRIVATE "SHELL:-mllvm -inline-threshold=700")
  endforeach()
  add_counters(ctlpool_races model)
  count_program(ctlpool_models model)
  get_property(targets DIRECTORY models PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(libraries ${target} LINK_LIBRARIES)
    if(ctlpool_races IN_LIST libraries)
      set_target_properties(${target} PROPERTIES CXX_LINKER_LAUNCHER "${tools}/with_clang.sh")
    endif()
  endforeach()
endif()

foreach(part IN LISTS catch_parts)
  if(part IN_LIST CTLPOOL_PARTS)
    get_property(targets DIRECTORY ${part} PROPERTY BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
      get_target_property(type ${target} TYPE)
      if(type STREQUAL "EXECUTABLE")
        add_counters(${target} property)
        # A call for each check compiles in far less time than the check itself would.
        target_compile_options(${target} PRIVATE -fsanitize-address-outline-instrumentation)
        count_program(${target} property)
      elseif(NOT type MATCHES "INTERFACE|UTILITY")
        build_with_clang(${target})
      endif()
    endforeach()
  endif()
endforeach()

foreach(target tsan_stress tsan_compose)
  if(TARGET ${target})
    add_counters(${target} tsan)
    count_program(${target} tsan)
  endif()
endforeach()
if(TARGET tsan_planted_race)
  build_with_clang(tsan_planted_race)
  add_dependencies(checks tsan_planted_race)
endif()

add_test(NAME reach.unreached_code
         COMMAND Python3::Interpreter -B "${tools}/reach.py" "${CTLPOOL_KERNEL_DIR}"
                 "${folder}/every_header.cpp" ${programs})
set_tests_properties(reach.unreached_code PROPERTIES LABELS reach TIMEOUT 300 SKIP_RETURN_CODE 77)

# It builds the checks again, around a kernel with the mutants in it, and uses every core.
add_test(NAME mutant.mechanical
         COMMAND Python3::Interpreter -B "${tools}/mutate.py" "${PROJECT_BINARY_DIR}/mechanical"
                 --check --kernel "${CTLPOOL_KERNEL_DIR}")
set_tests_properties(mutant.mechanical PROPERTIES LABELS "mutant;deep" TIMEOUT 14400 RUN_SERIAL ON)
