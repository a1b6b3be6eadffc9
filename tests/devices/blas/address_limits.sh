#!/usr/bin/env bash
# usage: address_limits.sh ORRERY
# Raises ulimit -v in steps smaller than what MPI or a BLAS buffer needs, until a factorisation succeeds. Before that,
# no run may hang, and Orrery must name the limit. Other libraries fail as they load in ways of their own, signals too.
set -uo pipefail
export OPENBLAS_NUM_THREADS=2 ORRERY_CPUS=8 ORRERY_CUDA=0 ORRERY_OPENCL=0
ulimit -c 0

refusals=0
for ((mebibytes = 64; mebibytes < 8192; mebibytes += 48)); do
  said=$(ulimit -v $((mebibytes << 10)) && timeout -k 2 30 "$1" cholesky --n 1200 --tile 150 2>&1 >/dev/null)
  status=$?
  echo "$mebibytes MiB: status $status: $said"
  case $status in
    0) exit $((refusals == 0)) ;;
    2) if [[ $said == *"orrery: "*"ulimit -v"* ]]; then ((++refusals)); else exit 1; fi ;;
    124 | 137) exit 1 ;;
  esac
done
exit 1
