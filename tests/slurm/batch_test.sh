#!/usr/bin/env bash
# Submits the scripts of slurm/ to a real Slurm. Run it from the repository root, with the program as its argument.
set -euo pipefail
PATHFOLD=$(realpath "$1")
export PATHFOLD
script=$PWD/slurm/pathfold.sbatch
export PATHFOLD_SBATCH=$script
preemptible=$PWD/slurm/preemptible.sbatch
multinode=$PWD/slurm/multinode.sbatch
array=$PWD/slurm/array.sbatch
job=("$PWD/configs/asian.toml" --backend cpu --threads 1 --set simulation.paths=20001)
# shellcheck source=tests/slurm/cluster.sh
source "$(dirname "$0")/cluster.sh"

fail() {
  echo "FAILED: $*"
  tail -n 30 ./*.out ../*.log
  exit 1
}

# submit NAME ARGUMENTS: queues the script on two nodes, with two ranks on each.
submit() {
  sbatch --quiet --output="$1.out" --nodes=2 --ntasks-per-node=2 --gpus-per-node=2 "$multinode" "${@:2}"
}

# expect_result FILE RANKS
expect_result() {
  [[ $("$PATHFOLD" show "$1" --csv) == "$alone" ]] || fail "$1 does not hold the bits of a single process"
  [[ $("$PATHFOLD" show "$1" --json) == *"\"ranks\": $2,"* ]] || fail "$1 was not made by $2 ranks"
}

alone=$("$PATHFOLD" run "${job[@]}" -o alone.h5 --csv)
submit default "${job[@]}" -o default.h5
PATHFOLD_LAUNCHER=mpirun submit mpirun "${job[@]}" -o mpirun.h5
sbatch --quiet --output=node.out "$script" "${job[@]}" -o node.h5
sbatch --quiet --output=array.out --array=1-3 "$array" "the array.h5" "${job[@]}"
sbatch --quiet --output=ragged.out --array=2-3 "$array" ragged.h5 "${job[@]}"
submit bad "${job[@]}" --set asset.SPX.vol=-1 -o bad.h5
sbatch --quiet --output=plain.out --ntasks=3 <<<"#!/bin/bash
${PATHFOLD@Q} run ${job[*]@Q} -o plain.h5"
while [[ -n $(squeue --noheader) ]]; do sleep 0.2; done

expect_result default.h5 4
expect_result mpirun.h5 4
expect_result plain.h5 1
expect_result node.h5 4
expect_result "the array.h5" 1
[[ $(ls "the array.parts") == $'1-of-3.h5\n2-of-3.h5\n3-of-3.h5' ]] || fail "the array left other files than its parts"
[[ $(<ragged.out) == *"expected sbatch --array=1-N"* && ! -e ragged.parts ]] || fail "an array with a gap was not refused"
[[ $(grep -c 'asset.SPX.vol: ' bad.out) == 1 ]] || fail "bad input was not reported once"

status=0
srun --mpi=none --ntasks=2 "$PATHFOLD" run "${job[@]}" -o copies.h5 >copies.out 2>&1 || status=$?
[[ $status == 2 && ! -e copies.h5 && $(<copies.out) == *--mpi=pmix* ]] || fail "tasks without MPI were not refused"

# A job with no end in sight is warned of its time limit, requeues itself, and finds a smaller count when it is back.
for launcher in srun mpirun; do
  cp "${job[0]}" long.toml
  sed -i 's/^paths = .*/paths = 1e15\ncheckpoint_seconds = 0.01/' long.toml
  options=(long.toml --backend cpu --threads 1 -o "$launcher-long.h5")
  id=$(PATHFOLD_LAUNCHER=$launcher sbatch --parsable --output="$launcher-long.out" --nodes=2 --ntasks-per-node=1 \
    --gpus-per-node=1 "$preemptible" "${options[@]}")
  while [[ ! -e $launcher-long.h5 && -n $(squeue --noheader) ]]; do sleep 0.1; done
  scancel --batch --signal=USR1 "$id"
  while [[ $(squeue --noheader --format=%t) =~ R|CG ]]; do sleep 0.1; done
  [[ $(squeue --noheader --format=%t) == PD ]] || fail "the job under $launcher did not requeue itself"
  [[ $("$PATHFOLD" show "$launcher-long.h5" --json) =~ \"paths\":\ ([0-9]+) ]] || fail "no checkpoint"
  saved=${BASH_REMATCH[1]}
  sed -i "s/^paths = .*/paths = $((saved + 5001))/" long.toml
  # Slurm would wait two minutes. It is enough that the last attempt's daemons, which hold a socket, have gone.
  while grep -qs slurmstepd /proc/[0-9]*/comm; do sleep 0.2; done
  sleep 1
  scontrol update jobid="$id" StartTime=now
  while [[ -n $(squeue --noheader) ]]; do sleep 0.2; done
  alone=$("$PATHFOLD" run long.toml --backend cpu -o /dev/null --csv)
  expect_result "$launcher-long.h5" 2
  [[ $("$PATHFOLD" show "$launcher-long.h5" --json) == *"\"resumed_paths\": $saved,"* ]] || fail "the job started again"
done

# The last task of an array shares its id with the whole array, and must requeue itself alone.
sed -i 's/^paths = .*/paths = 1e15/' long.toml
id=$(sbatch --parsable --output=long-array.out --array=1-2 "$array" long.h5 long.toml --backend cpu --threads 1)
until [[ -e long.parts/1-of-2.h5 && -e long.parts/2-of-2.h5 || -z $(squeue --noheader) ]]; do sleep 0.1; done
scancel --batch --signal=USR1 "${id}_2"
states() { squeue --noheader --array --sort=i --format=%K:%t | sort | xargs; }
while [[ $(states) =~ 2:(R|CG) ]]; do sleep 0.1; done
[[ $(states) == "1:R 2:PD" ]] || fail "after one task's warning, the array's tasks are $(states)"
scancel "$id"
echo "PASSED"
