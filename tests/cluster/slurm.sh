#!/usr/bin/env bash
# scripts/slurm-job under a real Slurm of one node, which this starts for itself.
# shellcheck source=tests/cluster/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
require slurmctld slurmd sbatch munged mungekey ip jq unshare
(($(env -u OMP_NUM_THREADS nproc) >= 2)) || skip "it needs two cores"
isolate
enter_scratch

hostname localhost
ip link set lo up
# With only a loopback address, Slurm cannot resolve any name.
ip link add spare type veth
ip address add 10.77.0.1/24 dev spare
ip link set spare up

mkdir state spool
cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$scratch/munge.socket,cred_expire=5
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_interval=1
$(slurmd -C | head -n 1) NodeAddr=127.0.0.1
PartitionName=all Nodes=ALL Default=YES State=UP
END
export SLURM_CONF=$scratch/slurm.conf OMPI_MCA_btl=self,vader

mungekey --create --keyfile="$scratch/munge.key"
munged --foreground --key-file="$scratch/munge.key" --socket="$scratch/munge.socket" \
  --pid-file="$scratch/munge.pid" --seed-file="$scratch/munge.seed" &>munged.log &
await munged test -S munge.socket
slurmctld -D &>slurmctld.log &
slurmd -D &>slurmd.log &
is_idle() { [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; }
await "the node" is_idle

has_ended() { [[ $(scontrol show job "$1") =~ JobState=(COMPLETED|FAILED|CANCELLED|TIMEOUT|NODE_FAIL) ]]; }

# run_job OUTPUT END ARGUMENT...: submits a job, and expects its record to match END.
run_job() {
  local job
  job=$(sbatch --parsable --output="$1" "${@:3}")
  await "job $job" has_ended "$job"
  cat "$1"
  [[ $(scontrol show job "$job") =~ $2 ]] || fail "the job did not end as $2: $(scontrol show job "$job")"
}

# With this limit, the script's warning is due at Slurm's first look at the running job.
run_job warned.out 'JobState=COMPLETED.*Restarts=[1-9]' --ntasks=2 --time=5 "$scripts/slurm-job" \
  "$tests/after-signal.sh" "saved work" "$orrery" cholesky --n 2000 --tile 200 --checkpoint "saved work" --json
expect_text warned.out "stopped by SIGUSR1 after step 1 of 10"
expect_text warned.out "resumed after step 1 of 10"
expect_report warned.out "$(same_logdet --n 2000) and [.workers[].rank] == [0, 1]"

for cores in 1 2; do
  run_job "cores$cores.out" JobState=COMPLETED --ntasks=1 --cpus-per-task=$cores "$scripts/slurm-job" \
    "$orrery" cholesky --n 100 --json
  expect_report "cores$cores.out" "[.workers[].kind] == [range($cores) | \"cpu\"]"
done

run_job exclusive.out JobState=COMPLETED --exclusive --nodes=1 "$scripts/slurm-job" "$orrery" cholesky --n 100 --json
expect_report exclusive.out "(.workers | length) > 1 and all(.workers[]; .rank == 0)"

run_job refused.out 'JobState=FAILED.*Restarts=0.*ExitCode=2:0' --ntasks=2 "$scripts/slurm-job" \
  "$orrery" cholesky --n 100 --checkpoint "saved work"
expect_text refused.out "from another problem"
