# shellcheck shell=bash disable=SC2154 # scripts/bench sources this file, and sets its variables.
# Linear algebra. Orrery checks its residual, and each peer must get Orrery's log-determinant or norm.

declare -A check_of=([cholesky]=logdet [complex_cholesky]=logdet [lu]=logdet [qr]=logdet [inverse]=norm [gemm]=norm
  [eigh]=logdet [complex_eigh]=logdet)

# on_ranks COUNT COMMAND...: over `used` cores.
on_ranks() { mpirun -np "$1" --map-by "slot:PE=$((used / $1))" --bind-to core "${@:2}"; }

# on_cpus RANKS: `n` may have the form MxN.
on_cpus() {
  local run=("$bin/orrery" "${job#complex_}" --n "${n#*x}" --repeat 2 --json)
  [[ $job != complex_* ]] || run+=(--complex)
  [[ $n != *x* ]] || run+=(--m "${n%x*}")
  [[ $job != inverse ]] || run=("$bin/bench_inverse" "$n" 2)
  ORRERY_CUDA=0 ORRERY_OPENCL=0 orrery_fresh on_ranks "$1" "${run[@]}"
}

# scalapack BLOCK P Q REPEAT: a rank a core.
scalapack() { on_ranks "$used" "$bin/bench_scalapack" "$job" "$n" "$@"; }

scalapack_once() { scalapack "$@" 1; }

threaded() { OPENBLAS_NUM_THREADS=$used on_ranks 1 "$bin/bench_lapack" "$job" "$n" 2; }

# The dgemm rate of all the cores: the sum of what they reach at once, each on a product of its own.
peak() {
  on_ranks "$used" "$bin/bench_lapack" gemm 3072 2 | grep -o '"gflops":[.0-9]*' |
    awk -F : '{ sum += $2 } END { printf "\"gflops\":%s", sum }'
}

# BENCH_BLOCKS narrows the search.
best_scalapack() {
  local block rows settings=() fewest=$((used / 4)) most=$((4 * used))
  # Grids that are flatter than 1 to 4 are not tried, except that a tall matrix gets the tallest.
  [[ $n != *x* ]] || fewest=$((used * used)) most=$((used * used))
  for block in ${BENCH_BLOCKS:-32 64 96 128 192 256 384}; do
    for ((rows = 1; rows <= used; ++rows)); do
      ((used % rows != 0 || rows * rows < fewest || rows * rows > most)) ||
        settings+=("$block $rows $((used / rows))")
    done
  done
  best_setting gflops most scalapack_once "${settings[@]}"
}

# compare_on_cpus JOB N CORES TIMES_SCALAPACK OF_PEAK RANKS...: the two targets may be empty.
compare_on_cpus() {
  local job=$1 n=$2 used=$3 best count round ours name title="${1^} $2 on $3 cores"
  if ((used > cores)) || [[ ! -x $bin/bench_scalapack ]]; then
    skip "$title" "it needs $used cores and ScaLAPACK"
    return
  fi
  best=$(best_scalapack)
  local -A theirs
  local peers=("ScaLAPACK $best" "threaded OpenBLAS" "the dgemm rate")
  for ((round = 0; round < rounds; ++round)); do
    # shellcheck disable=SC2086 # The block and the grid are three arguments.
    theirs=([${peers[0]}]=$(scalapack $best 2) [${peers[1]}]=$(threaded) [${peers[2]}]=$(peak))
    for count in "${@:6}"; do
      ours=$(on_cpus "$count")
      for name in "${peers[@]::2}"; do require_same "${check_of[$job]}" "$ours" "${theirs[$name]}"; done
      for name in "${peers[@]}"; do record "$title, $count ranks, GFlop/s, against $name" gflops "$ours" "${theirs[$name]}"; done
    done
  done
  for count in "${@:6}"; do
    summarise "$title, $count ranks, GFlop/s, against ${peers[0]}" ${4:+at_least "$4"}
    summarise "$title, $count ranks, GFlop/s, against ${peers[1]}"
    summarise "$title, $count ranks, GFlop/s, against ${peers[2]}" ${5:+at_least "$5"}
  done
}

cholesky() {
  compare_on_cpus cholesky 8192 2 1.1 '' 2
  compare_on_cpus cholesky 16384 16 1.3 0.75 1 4 16
}

gemm() {
  compare_on_cpus gemm 4096 2 '' '' 2
  compare_on_cpus gemm 8192 16 1.05 0.88 4
}

# compare_with_scalapack JOB N CORES TARGET RANKS...: LU on one rank is also compared with threaded OpenBLAS.
compare_with_scalapack() {
  local job=$1 n=$2 used=$3 best count round ours theirs title="${1//_/ } $2 on $3 cores"
  if ((used > cores)) || [[ ! -x $bin/bench_scalapack ]]; then
    skip "$title" "it needs $used cores and ScaLAPACK"
    return
  fi
  best=$(best_scalapack)
  local threads="$title, 1 ranks, GFlop/s, against threaded OpenBLAS"
  for ((round = 0; round < rounds; ++round)); do
    # shellcheck disable=SC2086 # The block and the grid are three arguments.
    theirs=$(scalapack $best 2)
    for count in "${@:5}"; do
      ours=$(on_cpus "$count")
      require_same "${check_of[$job]}" "$ours" "$theirs"
      record "$title, $count ranks, GFlop/s, against ScaLAPACK $best" gflops "$ours" "$theirs"
      [[ $job$count != lu1 ]] || record "$threads" gflops "$ours" "$(threaded)"
    done
  done
  for count in "${@:5}"; do
    summarise "$title, $count ranks, GFlop/s, against ScaLAPACK $best" at_least "$4"
    [[ $job$count != lu1 ]] || summarise "$threads" at_least 1
  done
}

lu() {
  compare_with_scalapack lu 6000 2 1 2
  compare_with_scalapack lu 12288 16 1.7 1 16
}

qr() {
  compare_with_scalapack qr 6000 2 1 2
  compare_with_scalapack qr 12288 16 1.4 1 16
  compare_with_scalapack qr 1000000x512 16 3 1 16
}

complex() { compare_with_scalapack complex_cholesky 12288 16 1.6 1 16; }

inverse() { compare_with_scalapack inverse 12288 16 2 1 16; }

# nvidia BLOCK: the fastest of three runs, as for Orrery.
nvidia() { "$bin/bench_cuda" "$mode" "$n" "$1" 2; }

# compare_on_gpu JOB N MODE PEER TARGET BLOCKS...
compare_on_gpu() {
  local n=$2 mode=$3 best round ours theirs name="${1^} $2, GFlop/s, against $4"
  best=$(best_setting gflops most nvidia "${@:6}")
  for ((round = 0; round < rounds; ++round)); do
    ours=$(orrery_fresh "$bin/orrery" "$1" --n "$n" --repeat 3 --json)
    theirs=$(nvidia "$best")
    require_same "${check_of[$1]}" "$ours" "$theirs"
    record "$name" gflops "$ours" "$theirs"
  done
  summarise "$name" at_least "$5"
}

gpu() {
  if [[ ! -x $bin/bench_cuda ]] || ! has_gpu; then
    skip "Cholesky and GEMM on a GPU" "no GPU"
    return
  fi
  compare_on_gpu cholesky 32768 resident "cuSOLVER resident" 1 512
  compare_on_gpu cholesky 16384 copied "cuSOLVER with its copies" 1.7 128 512
  compare_on_gpu gemm 32768 gemm cuBLASXt 1.2 4096 8192
  local round name="Cholesky 32768, GFlop/s, in 1100M against no limit" run=("$bin/orrery" cholesky --n 32768 --json)
  for ((round = 0; round < rounds; ++round)); do
    record "$name" gflops "$(ORRERY_DEVICE_MEMORY=1100M checked orrery_fresh "${run[@]}")" "$(checked orrery_fresh "${run[@]}")"
  done
  summarise "$name" at_least 0.6
}

gpu_factors() {
  if [[ ! -x $bin/bench_cuda ]] || ! has_gpu; then
    skip "LU and QR on a GPU" "no GPU"
    return
  fi
  compare_on_gpu lu 32768 lu "cuSOLVER resident" 0.85 0
  compare_on_gpu qr 32768 qr "cuSOLVER resident" 0.85 0
}
