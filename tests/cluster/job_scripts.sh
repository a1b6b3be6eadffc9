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
stand_in srun 'env | grep ^ORRERY_ | grep -v HOME | sort | xargs'
stand_in qstat 'sed "s/^/    Resource_List.walltime = /" walltime'
stand_in qsub 'echo "$@" >>submitted'

slurm_settings() {
  env SLURM_JOB_ID=1 SLURM_CPUS_ON_NODE=8 SLURM_CPUS_PER_TASK=4 "$@" "$scripts/slurm-job" true >out
}
slurm_settings
expect_text out "ORRERY_CPUS=4 ORRERY_CUDA=0 ORRERY_OPENCL=0"
slurm_settings SLURM_JOB_GPUS=2,3 SLURM_GPUS_ON_NODE=2
[[ $(<out) == ORRERY_CPUS=3 ]] || fail "with a GPU for each rank, the settings are $(<out)"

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
