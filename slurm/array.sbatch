#!/bin/bash
# Prices one job as an array of parts, which run whenever there is room. The last to finish merges them.
# The first argument is the results file, and the others are those of `pathfold run`, without -o and --fresh:
#
#   sbatch --array=1-16 slurm/array.sbatch book.h5 book.toml
#
# The parts are kept in book.parts. If some fail, submit the same array again: each part continues its own file.
#SBATCH --job-name=pathfold
#SBATCH --array=1-8
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=1
#SBATCH --cpus-per-task=2
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=%x-%A_%a.out
set -uo pipefail

count=${SLURM_ARRAY_TASK_COUNT:-0}
if (($# < 2 || count < 2 || SLURM_ARRAY_TASK_MIN != 1 || SLURM_ARRAY_TASK_MAX != count)); then
  echo "error: expected sbatch --array=1-N array.sbatch RESULTS.h5 JOB.toml [OPTIONS], with N of 2 or more" >&2
  exit 2
fi
preemptible=$(dirname -- "${PATHFOLD_SBATCH:-slurm/pathfold.sbatch}")/preemptible.sbatch
results=$1
parts=${results%.h5}.parts
finished=$parts/finished-$SLURM_ARRAY_JOB_ID
mkdir -p -- "$finished" || exit

# That script requeues this task before its time limit, and comes back only if the part is done.
# shellcheck source=slurm/preemptible.sbatch
source "$preemptible" "${@:2}" --part "$SLURM_ARRAY_TASK_ID/$count" --output="$parts/$SLURM_ARRAY_TASK_ID-of-$count.h5"
trap 'warned=1' USR1

touch -- "$finished/$SLURM_ARRAY_TASK_ID" || exit
files=()
for ((part = 1; part <= count; ++part)); do
  [[ -e $finished/$part ]] || exit 0
  files+=("$parts/$part-of-$count.h5")
done
# If two tasks finish together, only one can make this folder. A task that is requeued while merging finds its own.
mkdir -- "$finished/merging" 2>/dev/null && touch -- "$finished/merging/$SLURM_ARRAY_TASK_ID"
[[ -e $finished/merging/$SLURM_ARRAY_TASK_ID ]] || exit 0
# The merge runs any scenarios, which may take long. Slurm warns only once, so after a warning it needs a new allocation.
if ((warned)); then
  requeue
  exit 75
fi
export PATHFOLD_COMMAND=merge
# shellcheck source=slurm/preemptible.sbatch
source "$preemptible" --output="$results" -- "${files[@]}"
rm -r -- "$finished"
