#!/usr/bin/env bash
# Runs the demo through profiles/slurm on a one-node Slurm that this script starts and stops.
# Needs root, Debian's slurm-wlm, munge and iproute2, and `ncem` on the PATH with the `slurm` extra.
# Further arguments go to Snakemake.
set -euo pipefail

# In namespaces of its own the cluster has only a loopback interface, and its daemons end with the script.
if [ -z "${NCEM_SLURM_ISOLATED:-}" ]; then
  NCEM_SLURM_ISOLATED=1 exec unshare --mount --net --uts --pid --fork --mount-proc --kill-child "$0" "$@"
fi
hostname localhost
ip link set lo up
# Slurm resolves no IPv4 name unless the machine has an address other than 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

work=$(mktemp -d)
chmod 755 "$work"
mkdir "$work"/{state,spool,run}
# Snakemake clears SLURM_CONF inside a job, so the file must be in its usual place. Only we see this mount.
mount --types tmpfs tmpfs /etc/slurm
cat > /etc/slurm/slurm.conf <<CONF
ClusterName=trial
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
SlurmctldLogFile=$work/slurmctld.log
SlurmdLogFile=$work/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
MinJobAge=3600
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(nproc --all) RealMemory=4096
PartitionName=trial Nodes=localhost Default=YES DefMemPerCPU=1000 State=UP
CONF

mungekey --create --keyfile "$work/munge.key"
munged --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
  --pid-file "$work/munge.pid" --log-file "$work/munge.log" --seed-file "$work/munge.seed"
slurmctld
slurmd
echo "Working in $work"
timeout 60 srun true

cd "$work/run"
# This Slurm keeps no accounts, so jobs are watched through squeue.
ncem run demo --profile slurm --slurm-status-command squeue --slurm-no-account \
  --slurm-init-seconds-before-status-checks 5 --seconds-between-status-checks 5 "$@"
test -s results/demo/report.html
echo "Slurm completed $(squeue --noheader --states=COMPLETED | wc -l) jobs."
