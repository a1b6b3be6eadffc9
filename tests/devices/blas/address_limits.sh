#!/usr/bin/env bash
# usage: address_limits.sh ORRERY
# Raises ulimit -v in steps smaller than what MPI or a BLAS buffer needs, until a factorisation succeeds. Before that,
# each run must end by itself, with a message.
set -uo pipefail
export OPENBLAS_NUM_THREADS=2 ORRERY_CPUS=8 ORRERY_CUDA=0 ORRERY_OPENCL=0
ulimit -c 0

for ((mebibytes = 64; mebibytes < 8192; mebibytes += 48)); do
  said=$(ulimit -v $((mebibytes << 10)) && timeout -k 2 30 "$1" cholesky --n 1200 --tile 150 2>&1 >/dev/null)
  status=$?
  echo "$mebibytes MiB: status $status: $said"
  ((status != 0)) || exit 0
  # If OpenBLAS cannot start its threads, it interrupts the process before `main`.
  [[ $said != *blas_thread_init* ]] || continue
  [[ $status -lt 128 && $status != 124 && -n $said ]] || exit 1
done
exit 1
