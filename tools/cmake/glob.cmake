# SPDX-License-Identifier: MIT

# ctlpool_glob(VARIABLE [RECURSE] [IN FOLDER] PATTERNS...): the absolute paths that match, in this
# folder unless another is given. A bare file(GLOB) takes the folder's own name for a pattern too,
# and so finds nothing under "proj [old]".
function(ctlpool_glob variable)
  cmake_parse_arguments(PARSE_ARGV 1 glob RECURSE IN "")
  if(NOT DEFINED glob_IN)
    set(glob_IN "${CMAKE_CURRENT_SOURCE_DIR}")
  endif()
  set(mode GLOB)
  if(glob_RECURSE)
    set(mode GLOB_RECURSE)
  endif()
  # "?" stands for a bracket, because "[[]" is unbalanced, and CMake would not split a list at it.
  string(REGEX REPLACE "[][*]" "?" wild_folder "${glob_IN}")
  list(TRANSFORM glob_UNPARSED_ARGUMENTS PREPEND "${wild_folder}/" OUTPUT_VARIABLE patterns)
  file(${mode} found CONFIGURE_DEPENDS ${patterns})
  set(files "")
  foreach(file IN LISTS found)
    cmake_path(IS_PREFIX glob_IN "${file}" is_inside)
    if(is_inside)
      list(APPEND files "${file}")
    endif()
  endforeach()
  set(${variable} "${files}" PARENT_SCOPE)
endfunction()
