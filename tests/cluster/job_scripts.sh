#!/usr/bin/env bash
# The job scripts at a site that confines nothing. The schedulers' commands are stand-ins; mpirun is real.
# shellcheck source=tests/cluster/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
require mpirun jq
enter_scratch
export OMPI_MCA_btl=self,vader OMPI_MCA_orte_tmpdir_base=$scratch

mkdir bin
PATH=$scratch/bin:$PATH
stand_in() {
  printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
  chmod +x "bin/$1"
}
stand_in nproc 'echo 64'
stand_in srun 'echo "$@" >arguments; env | grep ^ORRERY_ | grep -v HOME | sort | xargs'
stand_in qstat 'sed "s/^/    Resource_List.walltime = /" walltime; cat resources'
stand_in nvidia-smi 'printf "GPU %s\n" 0 1 2 3'
touch resources
stand_in qsub 'echo "$@" >>submitted'

slurm_settings() {
  env SLURM_JOB_ID=1 SLURM_CPUS_ON_NODE=8 SLURM_CPUS_PER_TASK=4 "$@" "$scripts/slurm-job" true >out
}
slurm_settings
expect_text out "ORRERY_CPUS=4 ORRERY_CUDA=0 ORRERY_OPENCL=0"
slurm_settings SLURM_JOB_GPUS=2,3 SLURM_GPUS_ON_NODE=2
[[ $(<out) == ORRERY_CPUS=3 ]] || fail "with a GPU for each rank, the settings are $(<out)"

# expect_cores CORES VARIABLE=VALUE... is for a job on nodes of 64 cores that gave no --cpus-per-task.
expect_cores() {
  env SLURM_JOB_ID=1 SLURM_CPUS_ON_NODE=64 "${@:2}" "$scripts/slurm-job" true >out
  expect_text arguments "cpus-per-task=$1 "
  [[ -z $(<out) ]] || fail "on whole nodes, the settings are $(<out)"
}
expect_cores 64 SLURM_NTASKS_PER_NODE=1 SLURM_TASKS_PER_NODE=1
expect_cores 64 SLURM_JOB_CPUS_PER_NODE='64(x2)' SLURM_TASKS_PER_NODE='64(x2)'
expect_cores 21 SLURM_NTASKS=8 SLURM_JOB_CPUS_PER_NODE='64(x3)' SLURM_TASKS_PER_NODE='3(x2),2'
expect_cores 16 SLURM_NTASKS=6 SLURM_JOB_CPUS_PER_NODE='64(x2),32' SLURM_TASKS_PER_NODE='2(x3)'
expect_cores 1 SLURM_NTASKS=100 SLURM_JOB_CPUS_PER_NODE=64 SLURM_TASKS_PER_NODE=100

arguments=$(printf '%q ' "$tests/after-signal.sh" saved "$orrery" cholesky --n 500 --tile 100 --checkpoint saved --json)
while IFS= read -r line; do
  [[ $line != command=* ]] || line="command=($arguments)"
  echo "$line"
done <"$scripts/pbs-job" >job
printf 'localhost\nlocalhost\n' >nodes

# pbs_job WALLTIME STATUS
pbs_job() {
  local status=0
  echo "$1" >walltime
  PBS_JOBID=7.server PBS_O_WORKDIR=$scratch PBS_NODEFILE=nodes NCPUS=1 bash job &>out || status=$?
  ((status == $2)) || fail "the status is $status, not $2: $(<out)"
}
pbs_job 00:05:00 2
expect_text out "leaves no time before the warning"
pbs_job 00:05:04 75
expect_text out "stopped by SIGUSR1 after step 1 of 5"
pbs_job 01:00:00 0
expect_text out "resumed after step 1 of 5"
expect_report out "$(same_logdet --n 500) and [.workers[].kind] == [\"cpu\", \"cpu\"]"
[[ $(<submitted) == "-W depend=afterany:7.server $(realpath job)" ]] || fail "qsub got: $(<submitted)"

# expect_pbs_settings GPUS SETTINGS is for two ranks of 8 cores, which share that many GPUs.
expect_pbs_settings() {
  echo "    Resource_List.ngpus = $1" >resources
  env -u CUDA_VISIBLE_DEVICES PBS_JOBID=7.server PBS_O_WORKDIR="$scratch" PBS_NODEFILE=nodes NCPUS=8 bash job >out
  expect_text out "OPENBLAS_NUM_THREADS=1 $2 timeout"
}
stand_in mpirun 'echo "$@"'
expect_pbs_settings 0 "ORRERY_CUDA=0 ORRERY_OPENCL=0 ORRERY_CPUS=8"
expect_pbs_settings 8 "ORRERY_CPUS=4"
expect_pbs_settings 2 "ORRERY_CUDA=1 ORRERY_CPUS=7"
