# shellcheck shell=bash disable=SC2154 # scripts/bench sources this file, and sets its variables.
# Users' time loops, beside the same kernels in plain CUDA or plain MPI.

# compare_loop NAME SUBMITTED:REPLAYED COMMAND...: the middle argument has the two targets.
compare_loop() {
  local round way ours theirs
  for ((round = 0; round < rounds; ++round)); do
    theirs=$(checked "${@:3}" hand)
    for way in submitted replayed; do
      ours=$(ORRERY_QUIET=1 checked orrery_fresh "${@:3}" "$way")
      require_same checksum "$ours" "$theirs"
      record "$1, $way" step_us "$ours" "$theirs"
    done
  done
  summarise "$1, submitted" at_most "${2%:*}"
  summarise "$1, replayed" at_most "${2#*:}"
}

gpu_loop() {
  if [[ -x $bin/bench_loops_cuda ]] && has_gpu; then
    compare_loop "$1, us, against plain CUDA" "$2" "$bin/bench_loops_cuda" "${@:3}"
  else
    skip "$1" "no GPU"
  fi
}

loops() {
  local count row name
  gpu_loop "5-point stencil, 8192 x 8192" 1.15:1.1 stencil 8192
  gpu_loop "5-point stencil, 2048 x 2048" 4:1.6 stencil 2048
  gpu_loop "Dot and update, 2^24 entries" 1.25:1.1 dot $((1 << 24))
  gpu_loop "Dot and update, 2^20 entries" 5:1.5 dot $((1 << 20))
  gpu_loop "64 tiny kernels" 1.3:0.4 tiny 32
  for row in 160:1.1:1.05 48:1.5:1.2; do
    for count in 2 8; do
      name="7-point stencil, ${row%%:*}^3, $count ranks, us, against plain MPI"
      if ((count > cores)); then
        skip "$name" "fewer than $count cores"
      else
        compare_loop "$name" "${row#*:}" mpirun -np "$count" --bind-to core "$bin/bench_loops_mpi" "${row%%:*}"
      fi
    done
  done
}
