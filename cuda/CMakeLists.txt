set(sources array_homes.cpp compatibility.cpp emitter.cpp kernel_cache.cpp known_answer.cpp launch_setup.cpp
            sweep_source.cpp thread_shape.cpp)
if(PATHFOLD_CUDA)
  find_package(CUDAToolkit 12.0 QUIET)
endif()
if(CUDAToolkit_FOUND)
  find_file(PATHFOLD_PHILOX_HEADER curand_philox4x32_x.h HINTS ${CUDAToolkit_INCLUDE_DIRS} REQUIRED)
endif()
set(PATHFOLD_HAS_CUDA ${CUDAToolkit_FOUND} PARENT_SCOPE)

if(NOT CUDAToolkit_FOUND)
  message(STATUS "Pathfold: no CUDA Toolkit 12 or later is in use, so this build runs on the CPU only")
  pathfold_module(cuda SOURCES ${sources} without_toolkit.cpp PUBLIC pathfold_exec PRIVATE pathfold_cpu)
  return()
endif()
message(STATUS "Pathfold: building the CUDA back end with toolkit ${CUDAToolkit_VERSION}")

function(embed name path)
  file(READ ${path} text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  set(embedded "${embedded}      EmbeddedHeader{\"${name}\", R\"embedded(${text})embedded\"},\n" PARENT_SCOPE)
endfunction()

set(embedded "")
embed(curand_philox4x32_x.h ${PATHFOLD_PHILOX_HEADER})
foreach(name core/portable.hpp core/exact_layout.hpp random/counter.hpp program/polynomials.hpp exec/row_layout.hpp
             exec/bin_layout.hpp exec/date_fit.hpp exec/tree.hpp random/sobol.hpp)
  embed(${name} ${PROJECT_SOURCE_DIR}/src/${name})
endforeach()
file(GLOB device_headers RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS device/*.cuh *_arguments.hpp)
foreach(name ${device_headers})
  embed(${name} ${PROJECT_SOURCE_DIR}/${name})
endforeach()
configure_file(embedded_headers.cpp.in embedded_headers.cpp @ONLY)

# The driver and NVRTC are opened at run time, so the program also starts on a node that has neither.
pathfold_module(cuda
  SOURCES ${sources} compiler.cpp cuda_backend.cpp cuda_rows.cpp cuda_path_store.cpp driver.cpp gpu.cpp
          gpu_trees.cpp survey.cpp
          ${CMAKE_CURRENT_BINARY_DIR}/embedded_headers.cpp
  PUBLIC pathfold_exec PRIVATE pathfold_cpu ${CMAKE_DL_LIBS})
target_include_directories(pathfold_cuda SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(pathfold_cuda PRIVATE PATHFOLD_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
