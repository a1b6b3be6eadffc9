#!/usr/bin/env bash
# usage: does_no_harm.sh CASE LINKED PLAIN LIBRARY
# Runs program.cpp on two ranks. LINKED has the library, and PLAIN has not.
set -euo pipefail
linked=$2 plain=$3 library=$4

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export ORRERY_HOME=$scratch OPENBLAS_NUM_THREADS=1 ORRERY_STATS=1 ORRERY_SCALAPACK_MIN_N=0 ORRERY_CUDA=0 ORRERY_OPENCL=0

# expect SERVED REASON RANK_0... : RANK_1...
# The results must be right. So many of the two factorisations must be served, and the reason must be given; with an
# empty reason, none may be.
expect() {
  local served=$1 reason=$2 command=(-np 1 env) word
  for word in "${@:3}"; do
    if [[ $word == : ]]; then command+=(: -np 1 env); else command+=("$word"); fi
  done
  mpirun "${command[@]}" 2>&1 | tee "$scratch/said"
  grep --quiet "pdpotrf: $served served, $((2 - served)) passed on" "$scratch/said"
  if [[ -n $reason ]]; then
    grep --quiet "goes on to ScaLAPACK: .*$reason" "$scratch/said"
  elif grep --quiet "goes on to ScaLAPACK" "$scratch/said"; then
    exit 1
  fi
}

# put FILE TEXT
put() { mkdir -p "$(dirname "$scratch/$1")" && echo "$2" >"$scratch/$1"; }

absent="not every rank of the grid has come"
case $1 in
  ServedBesideTrapsAndAnotherCblas)
    expect 2 "" ORRERY_PREDICT=here "$linked" : "$linked"
    ;;
  SmallCallsWithTheLibraryOnOneRank)
    unset ORRERY_SCALAPACK_MIN_N
    expect 0 "" "$linked" : "$plain"
    ;;
  LargeCallsWhosePeerNeverComes)
    export ORRERY_SCALAPACK_WAIT=1
    expect 0 "$absent" "$linked" : "$plain"
    expect 0 "$absent" "$plain" : "$linked"
    expect 0 "$absent" "$linked" : ORRERY_SCALAPACK_MIN_N=5000 "$linked"
    ;;
  LateRank)
    expect 0 "$absent" "$linked" late : ORRERY_SCALAPACK_WAIT=1 "$linked"
    expect 0 "$absent" ORRERY_SCALAPACK_WAIT=1 "$linked" : "$linked" late
    ;;
  FailedStart)
    expect 0 ORRERY_CUDA "$linked" : ORRERY_CUDA=99 "$linked"
    expect 0 ORRERY_SCALAPACK_MIN_N ORRERY_SCALAPACK_MIN_N=8k "$linked" : ORRERY_SCALAPACK_MIN_N=8k "$linked"
    cp "$library" "$scratch"
    expect 0 orrery_scalapack_server "$linked" : LD_LIBRARY_PATH="$scratch:${LD_LIBRARY_PATH-}" "$linked"
    ;;
  FullSpillFolder)
    expect 0 spill "$linked" : ORRERY_HOST_MEMORY=200K ORRERY_SPILL_DIR="$scratch" "$linked" full-disk
    ;;
  ControlGroup)
    put one/proc/self/cgroup 4:memory:/job
    put one/sys/fs/cgroup/memory/job/memory.limit_in_bytes 1000000
    put two/proc/self/cgroup 0::/job
    put two/sys/fs/cgroup/job/memory.max 1000000
    for version in one two; do
      TEST_GROUP_ROOT=$scratch/$version expect 0 "too little memory" "$linked" : "$linked"
    done
    ;;
  AddressLimit)
    expect 1 "ulimit -v" "$linked" : "$linked" ulimit
    unset ORRERY_SCALAPACK_MIN_N
    expect 0 "only if ORRERY_SCALAPACK_MIN_N is set" "$linked" large : "$linked" large
    ;;
  *) exit 2 ;;
esac
