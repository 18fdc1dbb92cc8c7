# SPDX-License-Identifier: MIT
# The headers, the model harness, the checker, the CMake and pkg-config packages, and the CPack archive.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/ctlpool")

install(DIRECTORY "${CTLPOOL_KERNEL_DIR}/ctlpool" TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

# The harness is installed as sources that its user's program compiles. So installing needs no
# Relacy, and the package suits any compiler.
ctlpool_glob(model_files models/engine/*.[ch]pp models/relacy/*.[ch]pp)
add_library(ctlpool_installed_model INTERFACE)
set_target_properties(ctlpool_installed_model PROPERTIES EXPORT_NAME model)
target_link_libraries(ctlpool_installed_model INTERFACE ctlpool $<INSTALL_INTERFACE:ctlpool::relacy>)
foreach(file IN LISTS model_files)
  cmake_path(GET file FILENAME name)
  set(folder "${CMAKE_INSTALL_INCLUDEDIR}/ctlpool/model")
  if(file MATCHES "/engine/[^/]*$")
    set(folder "${CMAKE_INSTALL_INCLUDEDIR}/ctlpool/engine")
  endif()
  install(FILES "${file}" DESTINATION "${folder}")
  target_sources(ctlpool_installed_model INTERFACE "$<INSTALL_INTERFACE:${folder}/${name}>")
endforeach()

# So is the checker, laid out as in the checkout.
install(DIRECTORY models/check models/engine DESTINATION "${CMAKE_INSTALL_DATADIR}/ctlpool/models"
        USE_SOURCE_PERMISSIONS
        REGEX "/(tests|ourselves|bin|review.*|from_run.sh|CMakeLists.txt|__pycache__)$" EXCLUDE)
file(RELATIVE_PATH checker_from_bin "${CMAKE_INSTALL_FULL_BINDIR}"
     "${CMAKE_INSTALL_FULL_DATADIR}/ctlpool/models/check")
set(commands ctlpool-check ctlpool-cc ctlpool-c++)
set(scripts command.py wrapper.py wrapper.py)
foreach(command script IN ZIP_LISTS commands scripts)
  file(CREATE_LINK "${checker_from_bin}/${script}" "${PROJECT_BINARY_DIR}/${command}" SYMBOLIC)
  install(FILES "${PROJECT_BINARY_DIR}/${command}" TYPE BIN)
endforeach()

install(TARGETS ctlpool ctlpool_installed_model EXPORT ctlpool
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(EXPORT ctlpool NAMESPACE ctlpool:: FILE ctlpoolTargets.cmake DESTINATION "${package_dir}")
write_basic_package_version_file(ctlpoolConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES "${CMAKE_CURRENT_LIST_DIR}/ctlpoolConfig.cmake"
              "${CMAKE_CURRENT_LIST_DIR}/glob.cmake" "${CMAKE_CURRENT_LIST_DIR}/relacy.cmake"
              "${PROJECT_BINARY_DIR}/ctlpoolConfigVersion.cmake" DESTINATION "${package_dir}")

# Relative to the .pc file, so that an archive works wherever it is unpacked.
file(RELATIVE_PATH include_from_pc "${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig"
     "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file("${CMAKE_CURRENT_LIST_DIR}/ctlpool.pc.in" ctlpool.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/ctlpool.pc" DESTINATION "${CMAKE_INSTALL_DATADIR}/pkgconfig")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME "ctlpool-${PROJECT_VERSION}")
  include(CPack)
endif()
