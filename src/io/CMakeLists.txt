file(GLOB job_sources CONFIGURE_DEPENDS job_*.cpp)
pathfold_module(job_reader SOURCES ${job_sources} PUBLIC pathfold_input pathfold_models pathfold_products pathfold_script
  pathfold_lattice)

file(GLOB io_sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM io_sources ${job_sources})
find_package(HDF5 REQUIRED COMPONENTS C HL)
find_package(nlohmann_json REQUIRED)
pathfold_module(io SOURCES ${io_sources} PUBLIC pathfold_core
  PRIVATE hdf5::hdf5_hl hdf5::hdf5 nlohmann_json::nlohmann_json)
