# shellcheck shell=bash disable=SC2154 # scripts/bench sources this file, and sets its variables.
# Cholesky and GEMM as users launch them: on many ranks of one host, at any size, and in their own tiles.

# against_one_rank JOB N REPEAT TARGET RANKS...: all the runs have the same `used` cores.
against_one_rank() {
  local round count one ours title="${1^} $2, $place" run=("$bin/orrery" "$1" --n "$2" --repeat "$3" --json)
  for ((round = 0; round < rounds; ++round)); do
    one=$(checked orrery_fresh on_ranks 1 "${run[@]}")
    for count in "${@:5}"; do
      ours=$(checked orrery_fresh on_ranks "$count" "${run[@]}")
      require_same "${check_of[$1]}" "$ours" "$one"
      record "$title, GFlop/s, $count ranks against 1" gflops "$ours" "$one"
    done
  done
  for count in "${@:5}"; do summarise "$title, GFlop/s, $count ranks against 1" at_least "$4"; done
}

shared_gpu() {
  local used=16 place="one GPU"
  if ((cores < used)) || ! has_gpu; then
    skip "Ranks that share a GPU" "it needs $used cores and a GPU"
    return
  fi
  against_one_rank cholesky 32768 2 0.9 2 4 16
  against_one_rank gemm 32768 1 0.9 2 4 16
}

shared_cores() {
  local used=16 place="16 cores"
  if ((cores < used)); then
    skip "Ranks that share a host" "fewer than $used cores"
    return
  fi
  ORRERY_CUDA=0 ORRERY_OPENCL=0 against_one_rank cholesky 16384 2 0.95 4 16
  ORRERY_CUDA=0 ORRERY_OPENCL=0 against_one_rank cholesky 4096 5 0.8 16
}

# against_nvidia NAME TARGET "MODE N BLOCK" OPTIONS...: the target may be empty.
against_nvidia() {
  local round ours theirs
  for ((round = 0; round < rounds; ++round)); do
    ours=$(checked orrery_fresh "$bin/orrery" cholesky --json "${@:4}")
    # shellcheck disable=SC2086 # These are three arguments.
    theirs=$(checked "$bin/bench_cuda" $3 2)
    [[ $3 == resident_gemm* ]] || require_same logdet "$ours" "$theirs"
    record "$1" gflops "$ours" "$theirs"
  done
  summarise "$1" ${2:+at_least "$2"}
}

gpu_sizes() {
  if [[ ! -x $bin/bench_cuda ]] || ! has_gpu; then
    skip "Sizes and tiles on a GPU" "no GPU"
    return
  fi
  local tile copied="GFlop/s, against cuSOLVER with its copies" resident="GFlop/s, against cuSOLVER resident"
  against_nvidia "Cholesky 4096, $copied" 1.4 "copied 4096 512" --n 4096 --repeat 3
  against_nvidia "Cholesky 4096, first run, $copied" 1.2 "copied 4096 512" --n 4096
  against_nvidia "Cholesky 16384, first run, $resident" 0.9 "resident 16384 512" --n 16384
  for tile in 512 256; do
    against_nvidia "Cholesky 16384, tiles of $tile, $resident" '' "resident 16384 512" --n 16384 --tile $tile --repeat 3
  done
  against_nvidia "Cholesky 65536, GFlop/s, against cuBLAS dgemm resident" 0.92 "resident_gemm 32768 0" --n 65536 --repeat 2
}

mixed() {
  if ! has_gpu; then
    skip "A solve in mixed precision" "no GPU"
    return
  fi
  local round ours name="Solve 65536, GFlop/s, mixed against double"
  local run=("$bin/orrery" cholesky --n 65536 --nrhs 1 --repeat 2 --json --precision)
  for ((round = 0; round < rounds; ++round)); do
    ours=$(checked orrery_fresh "${run[@]}" mixed)
    [[ $ours == *'"refined":true'* ]] || fail "$name: it has fallen back: $ours"
    record "$name" gflops "$ours" "$(checked orrery_fresh "${run[@]}" double)"
  done
  summarise "$name" at_least 2.5
}
