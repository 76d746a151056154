file(GLOB job_sources CONFIGURE_DEPENDS job_*.cpp)
pathfold_module(job_reader SOURCES ${job_sources} PUBLIC pathfold_input pathfold_models pathfold_products pathfold_script)

file(GLOB io_sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM io_sources ${job_sources})
if(io_sources)
  pathfold_module(io SOURCES ${io_sources} PUBLIC pathfold_job_reader)
endif()
