find_package(MPI REQUIRED COMPONENTS C)
pathfold_module(mpi PUBLIC pathfold_core PRIVATE MPI::MPI_C)
# Leaves out the obsolete C++ bindings.
target_compile_definitions(pathfold_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
