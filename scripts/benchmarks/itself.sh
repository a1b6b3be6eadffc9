# shellcheck shell=bash disable=SC2154 # scripts/bench sources this file, and sets its variables.
# Here the peer is Orrery itself, with other settings.

# The peer is the same run with no checkpoints, sized to last BENCH_SECONDS. They go to a folder in TMPDIR.
checkpoint() {
  local length=${BENCH_SECONDS:-60} every n ours theirs round name
  local run=(env ORRERY_CUDA=0 mpirun -np 2 --bind-to none "$bin/orrery" cholesky --json)
  every=$(awk -v total="$length" 'BEGIN { print total / 6 }')
  n=$(orrery_fresh "${run[@]}" --n 8192 | field gflops |
    awk -v total="$length" '{ printf "%d", (3e9 * $1 * total) ^ (1 / 3) }')
  name="Cholesky $n, 2 ranks, s, checkpoint every $every s"
  for ((round = 0; round < rounds; ++round)); do
    ours=$(orrery_fresh "${run[@]}" --n "$n" --checkpoint "$scratch/saved" --checkpoint-every "$every")
    rm -r "$scratch/saved"
    theirs=$(orrery_fresh "${run[@]}" --n "$n")
    require_same logdet "$ours" "$theirs"
    record "$name" seconds "$ours" "$theirs"
  done
  summarise "$name"
}

models() {
  if ! has_gpu; then
    skip "Models" "no GPU"
    return
  fi
  local n=32768 round first calibrated alone
  local run=("$bin/orrery" cholesky --n "$n" --json) stored=(env "ORRERY_HOME=$scratch/calibrated")
  local names=("First run against calibrated, GFlop/s" "First run against the GPU alone, GFlop/s"
    "Calibrated against the GPU alone, GFlop/s")
  ORRERY_CALIBRATE=force "${stored[@]}" "${run[@]}" >/dev/null
  for ((round = 0; round < rounds; ++round)); do
    first=$(orrery_fresh "${run[@]}")
    calibrated=$("${stored[@]}" "${run[@]}")
    alone=$(ORRERY_CPUS=0 "${stored[@]}" "${run[@]}")
    record "${names[0]}" gflops "$first" "$calibrated"
    record "${names[1]}" gflops "$first" "$alone"
    record "${names[2]}" gflops "$calibrated" "$alone"
  done
  for name in "${names[@]}"; do summarise "$name"; done
}

on_12_and_4_cores() {
  ORRERY_CUDA=0 ORRERY_OPENCL=0 orrery_fresh mpirun --bind-to none \
    -np 1 env ORRERY_CPUS=12 "$@" : -np 1 env ORRERY_CPUS=4 "$@"
}

uneven() {
  if ((cores < 16)); then
    skip "Uneven ranks" "fewer than 16 cores"
    return
  fi
  local round balanced cyclic placed run=("$bin/orrery" cholesky --n 16384 --json --distribution)
  local names=("12 + 4 cores, balanced against cyclic, GFlop/s" "12 + 4 cores, placed tasks against the bound, s")
  for ((round = 0; round < rounds; ++round)); do
    balanced=$(on_12_and_4_cores "${run[@]}" balanced)
    cyclic=$(on_12_and_4_cores "${run[@]}" cyclic)
    require_same logdet "$balanced" "$cyclic"
    record "${names[0]}" gflops "$balanced" "$cyclic"
    placed=$(on_12_and_4_cores "$bin/bench_placement")
    record "${names[1]}" seconds "$placed" "\"seconds\":$(field bound <<<"$placed")"
  done
  for name in "${names[@]}"; do summarise "$name"; done
}

tracing() {
  local round name="Cholesky 8192, 2 ranks, s, traced against not"
  local run=(mpirun -np 2 --bind-to none "$bin/orrery" cholesky --n 8192 --repeat 2 --json)
  for ((round = 0; round < rounds; ++round)); do
    record "$name" seconds "$(ORRERY_CUDA=0 ORRERY_TRACE=$scratch/run.json checked orrery_fresh "${run[@]}")" \
      "$(ORRERY_CUDA=0 checked orrery_fresh "${run[@]}")"
  done
  summarise "$name" at_most 1.03
}

# compare_prediction NAME RANKS COMMAND CALIBRATION_N N: each round calibrates an empty store with the other size.
compare_prediction() {
  local round predicted name="Predicted against measured s, $3 $5, $1"
  local run=(mpirun -np "$2" --bind-to none "$bin/orrery" "$3" --json)
  for ((round = 0; round < rounds; ++round)); do
    local -x ORRERY_HOME
    ORRERY_HOME=$(mktemp -d -p "$scratch")
    "${run[@]}" --n "$4" >/dev/null
    predicted=$("$bin/orrery" predict "$3" --n "$5" --ranks "$2" --json)
    record "$name" seconds "$predicted" "$(checked "${run[@]}" --n "$5")"
  done
  summarise "$name" within 0.15
}

predict() {
  ORRERY_CUDA=0 ORRERY_CPUS=1 compare_prediction "2 ranks" 2 cholesky 6000 9000
  ORRERY_CUDA=0 ORRERY_CPUS=1 compare_prediction "2 ranks" 2 gemm 4000 6000
  if ((cores >= 16)); then
    ORRERY_CUDA=0 ORRERY_CPUS=4 compare_prediction "4 x 4 cores" 4 cholesky 12000 18000
  else
    skip "Prediction on 4 x 4 cores" "fewer than 16 cores"
  fi
  if has_gpu; then
    compare_prediction GPU 1 cholesky 28000 40000
  else
    skip "Prediction on a GPU" "no GPU"
  fi
}
