# SPDX-License-Identifier: MIT
# The target ctlpool::relacy. The harness reaches into Relacy's internals, so only one version will do.

include_guard(GLOBAL)
cmake_policy(VERSION 3.21)
include("${CMAKE_CURRENT_LIST_DIR}/glob.cmake")
add_library(ctlpool::relacy INTERFACE IMPORTED GLOBAL)

# Relacy states no version, so it is known by its headers, whatever their line ends.
function(ctlpool_hash_relacy variable folder)
  ctlpool_glob(headers RECURSE IN "${folder}/relacy" *.hpp)
  set(hash "")
  foreach(header IN LISTS headers)
    file(READ "${header}" text)
    string(REPLACE "\r" "" text "${text}")
    string(SHA256 hash "${hash}${text}")
  endforeach()
  set(${variable} "${hash}" PARENT_SCOPE)
endfunction()

# ctlpool_find_relacy(IF_ABSENT [HINTS...]): IF_ABSENT is the mode of the message if there is none.
function(ctlpool_find_relacy if_absent)
  string(CONCAT advice "ctlpool's model harness needs Relacy at commit acc09bb (October 2019); it "
    "does not compile with upstream's latest. Install the Debian package relacy-dev, or:\n"
    "  git clone https://github.com/dvyukov/relacy && git -C relacy checkout acc09bb\n"
    "  export RELACY_INCLUDE_DIR=\"$PWD/relacy\"\n"
    "CMake also takes -DRELACY_INCLUDE_DIR=FOLDER.")
  if(RELACY_INCLUDE_DIR)
    set(ctlpool_relacy "${RELACY_INCLUDE_DIR}")
  elseif(NOT "$ENV{RELACY_INCLUDE_DIR}" STREQUAL "")
    set(ctlpool_relacy "$ENV{RELACY_INCLUDE_DIR}")
  else()
    find_path(ctlpool_relacy relacy/context.hpp NO_CACHE
              HINTS ${ARGN} ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
  endif()
  if(NOT ctlpool_relacy)
    message(${if_absent} "Relacy was not found. ${advice}")
    return()
  endif()
  cmake_path(ABSOLUTE_PATH ctlpool_relacy NORMALIZE)
  if(NOT EXISTS "${ctlpool_relacy}/relacy/context.hpp")
    message(FATAL_ERROR "RELACY_INCLUDE_DIR is '${ctlpool_relacy}', which has no "
                        "relacy/context.hpp. ${advice}")
  endif()
  ctlpool_hash_relacy(hash "${ctlpool_relacy}")
  if(NOT hash STREQUAL "fdc74b71609751fb550149bd1dcdf528731731a090b08327591229f625b96e5e")
    message(FATAL_ERROR "The Relacy in '${ctlpool_relacy}' is another version. ${advice}")
  endif()

  # Through a link, this copy comes before any other, even if it is the one in /usr/include.
  set(include_dir "${CMAKE_BINARY_DIR}/ctlpool_relacy")
  file(MAKE_DIRECTORY "${include_dir}")
  file(CREATE_LINK "${ctlpool_relacy}/relacy" "${include_dir}/relacy" SYMBOLIC)
  set_target_properties(ctlpool::relacy PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${include_dir}")
endfunction()

# ctlpool_find_relacy_if_used(DIRECTORY): only a project that links ctlpool::model is asked for Relacy.
# That is known once the whole project has been read, so the call is deferred until then.
function(ctlpool_find_relacy_if_used directory)
  get_property(targets DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(own ${target} LINK_LIBRARIES)
    get_target_property(passed_on ${target} INTERFACE_LINK_LIBRARIES)
    get_target_property(found ctlpool::relacy INTERFACE_INCLUDE_DIRECTORIES)
    if(NOT found AND "${own};${passed_on}" MATCHES "ctlpool(::|_)model(;|>|$)")
      # A warning, since the project may give the compiler its copy in a way that is not seen here.
      get_property(includes TARGET ${target} PROPERTY INCLUDE_DIRECTORIES)
      ctlpool_find_relacy(WARNING ${includes})
    endif()
  endforeach()
  get_property(children DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    ctlpool_find_relacy_if_used("${child}")
  endforeach()
endfunction()

function(ctlpool_find_relacy_later)
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}"
                 CALL ctlpool_find_relacy_if_used "${CMAKE_SOURCE_DIR}")
endfunction()
