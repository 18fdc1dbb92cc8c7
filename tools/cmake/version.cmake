# SPDX-License-Identifier: MIT

# ctlpool_read_version(VARIABLE HEADER): CTLPOOL_VERSION as major.minor.patch.
function(ctlpool_read_version variable header)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${header}")
  file(STRINGS "${header}" line REGEX "^#define CTLPOOL_VERSION ")
  string(REGEX MATCH "[0-9]+" number "${line}")
  math(EXPR major "${number} / 10000")
  math(EXPR minor "${number} / 100 % 100")
  math(EXPR patch "${number} % 100")
  set(${variable} ${major}.${minor}.${patch} PARENT_SCOPE)
endfunction()
