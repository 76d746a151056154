# `cmake --install` and `cpack`. The component "program" needs nothing from "library".
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The installed program keeps finding the MPI and HDF5 of a site's modules or of a conda environment.
set_target_properties(pathfold PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS pathfold COMPONENT program)
install(DIRECTORY configs slurm DESTINATION ${CMAKE_INSTALL_DATADIR}/pathfold COMPONENT program)
# The folder keeps its name, for the README's links.
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)
install(FILES LICENSE README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/pathfold)
cmake_path(GET LIBCSV_LIBRARY PARENT_PATH libcsv_folder)
configure_package_config_file(cmake/pathfold-config.cmake.in pathfold-config.cmake INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(pathfold-config-version.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS pathfold_library EXPORT pathfold-targets COMPONENT library
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY src/api/include/ TYPE INCLUDE COMPONENT library)
install(EXPORT pathfold-targets NAMESPACE pathfold:: DESTINATION ${package_folder} COMPONENT library)
install(FILES ${PROJECT_BINARY_DIR}/pathfold-config.cmake ${PROJECT_BINARY_DIR}/pathfold-config-version.cmake
        DESTINATION ${package_folder} COMPONENT library)

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The Pathfold developers" CACHE STRING "The maintainer that the Debian packages name")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Monte Carlo pricer of derivatives for GPUs and CPUs")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME pathfold)
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION "The program, its example jobs and its manual.")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_RECOMMENDS openmpi-bin)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libpathfold-dev)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The C++ library, its header and its CMake package.")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS "libcsv-dev, libfmt-dev, libhdf5-dev, libhwy-dev, libtomlplusplus-dev")
include(CPack)
