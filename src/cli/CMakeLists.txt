find_package(CLI11 REQUIRED)

# Runs on every build, but touches its file only when the commit has changed.
set(version_source ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
add_custom_target(pathfold_version
  COMMAND ${CMAKE_COMMAND} -DPROJECT_SOURCE_DIR=${PROJECT_SOURCE_DIR} -DPROJECT_VERSION=${PROJECT_VERSION}
          -DOUTPUT=${version_source} -P ${CMAKE_CURRENT_SOURCE_DIR}/WriteVersion.cmake
  BYPRODUCTS ${version_source} VERBATIM)

pathfold_module(build_name SOURCES ${version_source})
add_dependencies(pathfold_build_name pathfold_version)

# `pathfold init` carries the example jobs, so that an installed program needs no data files.
file(GLOB example_names RELATIVE ${PROJECT_SOURCE_DIR}/configs CONFIGURE_DEPENDS
     ${PROJECT_SOURCE_DIR}/configs/*.toml ${PROJECT_SOURCE_DIR}/configs/*.csv ${PROJECT_SOURCE_DIR}/configs/*.payoff)
set(examples "")
foreach(name ${example_names})
  file(READ ${PROJECT_SOURCE_DIR}/configs/${name} text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/${name})
  string(APPEND examples "      {\"${name}\", R\"example(${text})example\"},\n")
endforeach()
configure_file(example_files.cpp.in example_files.cpp @ONLY)
set(examples_source ${CMAKE_CURRENT_BINARY_DIR}/example_files.cpp)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
pathfold_module(cli SOURCES ${sources} ${examples_source}
  PUBLIC pathfold_io pathfold_scenarios pathfold_mpi
  PRIVATE pathfold_build_name pathfold_job_reader pathfold_cpu pathfold_cuda CLI11::CLI11)
set_source_files_properties(${version_source} ${examples_source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(pathfold main.cpp)
target_link_libraries(pathfold PRIVATE pathfold_cli)
pathfold_compile_options(pathfold)
