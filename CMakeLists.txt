cmake_minimum_required(VERSION 3.25)
# FindHDF5 needs C as well.
project(pathfold VERSION 0.3.0 LANGUAGES C CXX)

option(PATHFOLD_CUDA "Build the CUDA back end if the CUDA Toolkit is found" ON)
option(PATHFOLD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PATHFOLD_INSTALL "Add the rules for installing and packaging" ${PROJECT_IS_TOP_LEVEL})
option(PATHFOLD_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  if(PROJECT_IS_TOP_LEVEL)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  else()
    # The build type is the enclosing project's to choose, but an unoptimised pricer is of no use.
    add_compile_options(-O2)
  endif()
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/Modules.cmake)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

# A folder may use only the folders before it.
foreach(folder src/core src/random src/market src/input src/program src/models src/products src/script src/exec
               src/cpu cuda mpi src/lattice src/variance src/risk src/engine src/accuracy src/book src/scenarios
               src/io src/cli)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()

add_subdirectory(src/api)
if(PATHFOLD_INSTALL)
  include(cmake/Install.cmake)
endif()

if(PATHFOLD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
