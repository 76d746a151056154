# shellcheck shell=bash
# Starts a real Slurm with two emulated nodes for the script that sources this, and moves to an empty folder.
# The script runs again in namespaces of its own: nothing listens outside them, and every daemon ends with it.
PATH=$PATH:/usr/sbin:/sbin

skip() {
  echo "SKIPPED: $*"
  exit 77
}

if [[ -z ${PATHFOLD_TEST_CLUSTER:-} ]]; then
  for tool in slurmctld slurmd sbatch munged mungekey ip unshare; do
    command -v "$tool" >/dev/null || skip "$tool is not installed"
  done
  isolate=(unshare --net --pid --fork --kill-child --mount-proc)
  { ((EUID == 0)) && "${isolate[@]}" true; } || skip "making namespaces needs root"
  PATHFOLD_TEST_CLUSTER=$(mktemp -d)
  export PATHFOLD_TEST_CLUSTER
  trap 'rm -rf "$PATHFOLD_TEST_CLUSTER"' EXIT
  unset "${!SLURM_@}" "${!SBATCH_@}" "${!SRUN_@}"
  "${isolate[@]}" "$0" "$@"
  exit
fi

cluster=$PATHFOLD_TEST_CLUSTER
# mpirun must know one node as its own.
host=$(hostname -s)
chmod 755 "$cluster"
mkdir "$cluster"/{state,work,"$host",second}
export SLURM_CONF=$cluster/slurm.conf TMPDIR=$cluster
cat >"$SLURM_CONF" <<EOF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$cluster/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=$cluster/state
SlurmdSpoolDir=$cluster/%n
TmpFS=$cluster/%n
SlurmctldPidFile=$cluster/controller.pid
SlurmdPidFile=$cluster/%n.pid
SlurmctldLogFile=$cluster/controller.log
SlurmdLogFile=$cluster/%n.log
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
GresTypes=gpu
NodeName=$host,second NodeHostname=localhost NodeAddr=127.0.0.1 Port=17001-17002 CPUs=64 Gres=gpu:16
PartitionName=all Nodes=ALL Default=YES
EOF
# Slurm only counts these stand-ins for GPUs.
echo "Name=gpu File=$cluster/gpu[0-15]" >"$cluster/gres.conf"
touch "$cluster"/gpu{0..15}

start_daemons() {
  # Without a second address, Slurm cannot resolve localhost.
  ip link set lo up && ip address add 127.0.0.2/8 dev lo &&
    mungekey --create --keyfile="$cluster/munge.key" &&
    munged --key-file="$cluster/munge.key" --socket="$cluster/munge.socket" --pid-file="$cluster/munge.pid" \
      --log-file="$cluster/munge.log" --seed-file="$cluster/munge.seed" &&
    slurmctld && slurmd -N "$host" && slurmd -N second || return
  for _ in {1..100}; do
    [[ $(sinfo --noheader --format='%D %t') == "2 idle" ]] && return
    sleep 0.2
  done
  return 1
}
start_daemons || skip "Slurm does not start here: $(tail -n 5 "$cluster"/*.log)"

export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
cd "$cluster/work" || exit
