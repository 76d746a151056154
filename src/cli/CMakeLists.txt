find_package(CLI11 REQUIRED)

# Runs on every build, but touches its file only when the commit has changed.
set(version_source ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
add_custom_target(pathfold_version
  COMMAND ${CMAKE_COMMAND} -DPROJECT_SOURCE_DIR=${PROJECT_SOURCE_DIR} -DPROJECT_VERSION=${PROJECT_VERSION}
          -DOUTPUT=${version_source} -P ${CMAKE_CURRENT_SOURCE_DIR}/WriteVersion.cmake
  BYPRODUCTS ${version_source} VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
pathfold_module(cli SOURCES ${sources} ${version_source}
  PUBLIC pathfold_io pathfold_book pathfold_mpi
  PRIVATE pathfold_job_reader pathfold_cpu pathfold_cuda CLI11::CLI11)
add_dependencies(pathfold_cli pathfold_version)
set_source_files_properties(${version_source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(pathfold main.cpp)
target_link_libraries(pathfold PRIVATE pathfold_cli)
pathfold_compile_options(pathfold)
