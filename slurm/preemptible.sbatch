#!/bin/bash
# Prices one job over as many allocations as it takes. The arguments are those of `pathfold run`, without --fresh:
#
#   sbatch slurm/preemptible.sbatch book.toml -o book.h5
#
# Slurm warns this script before the time limit. The run saves and exits with status 75, and the job requeues itself.
#SBATCH --job-name=pathfold
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=2
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=%x-%j.out
set -uo pipefail

# One task of an array has the array's own id, which would requeue them all.
requeue() { scontrol requeue "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}"; }

# That script loads the site's modules and becomes srun or mpirun, and both pass USR1 on to the ranks.
bash "${PATHFOLD_SBATCH:-slurm/pathfold.sbatch}" "$@" &
launcher=$!
# Only the warning leads to a requeue. After TERM, Slurm knows whether the job was preempted or cancelled.
warned=0
trap 'warned=1 interrupted=1; kill -USR1 "$launcher"' USR1
# The ranks get TERM from Slurm, and need this script alive while they save.
trap 'interrupted=1' TERM

interrupted=1
while ((interrupted)); do
  interrupted=0
  wait "$launcher"
  status=$?
done
if ((status == 75 && warned)); then requeue; fi
# array.sbatch goes on from here.
((status == 0)) || exit "$status"
