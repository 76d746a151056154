#!/bin/bash
# Prices one job on one node, with one rank for each GPU. The arguments are those of `pathfold run`:
#
#   sbatch slurm/pathfold.sbatch configs/asian.toml
#   sbatch --ntasks-per-node=8 --gpus-per-node=8 slurm/pathfold.sbatch book.toml -o book.h5
#
# Keep --ntasks-per-node equal to --gpus-per-node. Each rank then takes the GPU of its place on the node.
# The other scripts here start their ranks through this one.
#SBATCH --job-name=pathfold
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=2
#SBATCH --time=00:30:00
#SBATCH --output=%x-%j.out
set -euo pipefail

# Load your site's modules here: the same MPI, HDF5 and CUDA as for the build.

# PATHFOLD is the program: by default the build in the folder that you submit from.
# GPUs were paid for, so their absence is an error. A later `--backend cpu` overrules this.
run=("${PATHFOLD:-build/bin/pathfold}" run --backend cuda "$@")
if [[ ${PATHFOLD_COMMAND:-} == merge ]]; then run=("${run[0]}" merge "$@"); fi

# hwloc would load OpenCL drivers into mpirun, and those built on LLVM swallow the USR1 that it should pass on.
export HWLOC_COMPONENTS=-opencl${HWLOC_COMPONENTS:+,$HWLOC_COMPONENTS}

# srun can start MPI ranks only if Slurm has PMIx. PATHFOLD_LAUNCHER=srun or mpirun decides instead.
launcher=mpirun
[[ $(srun --mpi=list 2>&1) == *pmix* ]] && launcher=srun
if [[ ${PATHFOLD_LAUNCHER:-$launcher} == srun ]]; then
  # Without --kill-on-bad-exit, the other ranks would wait for one that has crashed.
  exec srun --mpi=pmix --kill-on-bad-exit=1 --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" "${run[@]}"
fi
# mpirun would bind a rank, with all its threads, to one core.
exec mpirun --bind-to none "${run[@]}"
