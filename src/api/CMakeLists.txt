# pathfold::pathfold is one archive of every module but the program's own, so that its users need only the libraries
# that have code to link. cmake/pathfold-config.cmake.in finds the same ones.
find_package(HDF5 REQUIRED COMPONENTS C HL)
find_package(hwy CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
add_library(pathfold::csv UNKNOWN IMPORTED)
set_target_properties(pathfold::csv PROPERTIES IMPORTED_LOCATION ${LIBCSV_LIBRARY})

get_property(modules GLOBAL PROPERTY PATHFOLD_MODULES)
list(REMOVE_ITEM modules pathfold_cli pathfold_mpi)
list(TRANSFORM modules REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
add_library(pathfold_library STATIC pathfold.cpp summary.cpp ${objects})
add_library(pathfold::pathfold ALIAS pathfold_library)
add_dependencies(pathfold_library ${modules})
set_target_properties(pathfold_library PROPERTIES OUTPUT_NAME pathfold EXPORT_NAME pathfold)
target_compile_features(pathfold_library PUBLIC cxx_std_17)
target_include_directories(pathfold_library PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
target_link_libraries(pathfold_library PRIVATE hdf5::hdf5_hl hdf5::hdf5 hwy::hwy tomlplusplus::tomlplusplus
  pathfold::csv fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
pathfold_compile_options(pathfold_library)

# For tools/benchmark, which times the library beside the program.
add_executable(pathfold_api_price EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tools/benchmark/peers/api_price.cpp)
target_link_libraries(pathfold_api_price PRIVATE pathfold::pathfold)
