#!/bin/bash
# Prices one job on several nodes, with one rank for each GPU. The arguments are those of `pathfold run`:
#
#   sbatch slurm/multinode.sbatch book.toml -o book.h5
#   sbatch --nodes=32 --ntasks-per-node=8 --gpus-per-node=8 slurm/multinode.sbatch book.toml -o book.h5
#
# Before the time limit the run saves and exits with status 75. Submit it again to continue.
#SBATCH --job-name=pathfold
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=2
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --output=%x-%j.out

# That script loads the site's modules and becomes srun or mpirun.
exec bash "${PATHFOLD_SBATCH:-slurm/pathfold.sbatch}" "$@"
