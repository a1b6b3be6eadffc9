# shellcheck shell=bash disable=SC2034,SC2154 # scripts/bench sources this file, and shares its variables.
# An unchanged ScaLAPACK program with a rank on each core, under `orrery with-scalapack` and without.

# compare_drop_in JOB N TARGET CALLS: the fastest of so many calls in one process, each with its copies.
compare_drop_in() {
  local round ours theirs rows name="${1^} $2, $devices, best of $4 calls, GFlop/s, with the library against without"
  for ((rows = cores; rows * rows > cores || cores % rows != 0; --rows)); do :; done
  local run=("$bin/bench_scalapack" "$1" "$2" 64 "$rows" $((cores / rows)) "$4")
  for ((round = 0; round < rounds; ++round)); do
    ours=$(orrery_fresh on_ranks "$cores" "$bin/orrery" with-scalapack "${run[@]}" 2>"$scratch/table")
    theirs=$(on_ranks "$cores" "${run[@]}")
    require_same "${check_of[$1]}" "$ours" "$theirs"
    record "$name" gflops "$ours" "$theirs"
  done
  summarise "$name" at_least "$3"
  grep -E 'served|passed on' "$scratch/table" >&2
}

# never_slower N...: a lone call pays for starting the runtime.
never_slower() {
  local n job
  for n; do
    for job in "${dense_jobs[@]}"; do compare_drop_in "$job" "$n" 0.97 $((n < 2048 ? 20 : 1)); done
    ((n > 4096)) || compare_drop_in eigh "$n" 0.97 $((n < 1024 ? 20 : 1))
  done
}

drop_in() {
  local used=$cores devices=CPUs job dense_jobs=(cholesky lu inverse complex_cholesky gemm)
  if [[ ! -x $bin/bench_scalapack || ! -e $bin/../lib/liborrery_scalapack.so ]]; then
    skip "The ScaLAPACK library" "it needs ScaLAPACK"
    return
  fi
  ORRERY_CUDA=0 never_slower 256 1024 4096
  if ((cores >= 16)); then
    for job in "${dense_jobs[@]}"; do ORRERY_CUDA=0 compare_drop_in "$job" 8192 1.4 1; done
    ORRERY_CUDA=0 never_slower 16384
  else
    ORRERY_CUDA=0 never_slower 8192
    skip "The ScaLAPACK library's gain on CPUs" "its target is for 16 cores"
  fi
  if ! has_gpu; then
    skip "The ScaLAPACK library on a GPU" "no GPU"
    return
  fi
  devices=GPU
  never_slower 256 1024 4096
  for job in "${dense_jobs[@]}"; do
    # One such call would not earn back the start of a GPU.
    ORRERY_SCALAPACK_MIN_N=0 compare_drop_in "$job" 4096 2 3
    compare_drop_in "$job" 16384 15 2
  done
  compare_drop_in cholesky 32768 30 2
  compare_drop_in eigh 8192 12 2
  compare_drop_in complex_eigh 8192 12 2
}
