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

# These jobs have no end in sight, and each is warned of its time limit. They run together, since Slurm is slow to requeue.
sed 's/^paths = .*/paths = 1e15\ncheckpoint_seconds = 0.01/' "${job[0]}" >long.toml
long=(long.toml --backend cpu --threads 1)
declare -A ids saved
for launcher in srun mpirun; do
  ids[$launcher]=$(PATHFOLD_LAUNCHER=$launcher sbatch --parsable --output="$launcher-long.out" --nodes=2 \
    --ntasks-per-node=1 --gpus-per-node=1 "$preemptible" "${long[@]}" -o "$launcher-long.h5")
done
parts_id=$(sbatch --parsable --output=long-array.out --array=1-2 "$array" long.h5 "${long[@]}")
merge_id=$(sbatch --parsable --output=long-merge.out --array=1-2 "$array" merged.h5 "${long[@]}" \
  --set simulation.paths=20001 --set distribution.paths=1e12)
# This program's second part ends just as the warning comes, which leaves its merge too little time.
cat >late.sh <<'EOF'
#!/bin/bash
trap 'exit 0' USR1
touch "late.$1.$SLURM_ARRAY_TASK_ID"
while [[ $1 == run && $SLURM_ARRAY_TASK_ID == 2 ]]; do sleep 0.1; done
EOF
chmod +x late.sh
late_id=$(PATHFOLD=$PWD/late.sh sbatch --parsable --output=late.out --array=1-2 "$array" late.h5 long.toml)

states() { squeue --noheader --array --format=%F_%K:%t | sed 's|_N/A||' | sort -V | xargs; }
# await DESCRIPTION COMMAND
await() {
  local deadline=$((SECONDS + 60))
  until "${@:2}"; do
    ((SECONDS < deadline)) || fail "waited in vain for $1; the jobs are $(states)"
    sleep 0.1
  done
}
states_are() { [[ $(states) == "$1" ]]; }

for file in srun-long.h5 mpirun-long.h5 long.parts/{1,2}-of-2.h5 merged.h5 late.run.2 \
  "late.parts/finished-$late_id/1"; do
  await "$file" test -e "$file"
done
merger=${merge_id}_$(ls merged.parts/finished-*/merging)
# The last task of an array shares its id with the whole array, and must requeue itself alone.
for id in "${ids[@]}" "${parts_id}_2" "$merger" "${late_id}_2"; do scancel --batch --signal=USR1 "$id"; done
await "the warned jobs to requeue themselves" \
  states_are "${ids[srun]}:PD ${ids[mpirun]}:PD ${parts_id}_1:R ${parts_id}_2:PD $merger:PD ${late_id}_2:PD"
[[ ! -e late.merge.2 ]] || fail "a merge began after the warning"
scancel "$parts_id" "$late_id"

# The jobs find a smaller count when they are back.
paths=0
for launcher in srun mpirun; do
  [[ $("$PATHFOLD" show "$launcher-long.h5" --json) =~ \"paths\":\ ([0-9]+) ]] || fail "no checkpoint"
  saved[$launcher]=${BASH_REMATCH[1]}
  paths=$((paths > saved[$launcher] ? paths : saved[$launcher] + 5001))
done
sed -i "s/^paths = .*/paths = $paths/" long.toml
alone=$("$PATHFOLD" run long.toml --backend cpu -o /dev/null --csv)
# Slurm would wait two minutes. It is enough that the last attempt's daemons, which hold a socket, have gone.
while grep -qs slurmstepd /proc/[0-9]*/comm; do sleep 0.1; done
sleep 1
for id in "${ids[@]}" "$merger"; do scontrol update jobid="$id" StartTime=now; done
await "the merge to continue" grep -q 'Continuing from .* in merged.h5' long-merge.out
scancel "$merge_id"
await "the jobs to finish" states_are ""
for launcher in srun mpirun; do
  expect_result "$launcher-long.h5" 2
  [[ $("$PATHFOLD" show "$launcher-long.h5" --json) == *"\"resumed_paths\": ${saved[$launcher]},"* ]] ||
    fail "the job under $launcher started again"
done
echo "PASSED"
