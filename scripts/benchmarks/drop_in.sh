# shellcheck shell=bash disable=SC2034,SC2154 # scripts/bench sources this file, and shares its variables.
# An unchanged ScaLAPACK program with a rank on each core, under `orrery with-scalapack` and without.

# compare_drop_in JOB N CALLS ROW...: ScaLAPACK counts the fastest of so many calls in one process. So does each ROW, of
# the form DEVICES:CALLS:TARGET, and each of its calls has its copies. Without a GPU, the rows for one are left out.
compare_drop_in() {
  local round row ours theirs devices calls target settings name
  local run=("$bin/bench_scalapack" "$1" "$2" 64 "${grid[@]}")
  for ((round = 0; round < rounds; ++round)); do
    theirs=$(checked on_ranks "$cores" "${run[@]}" "$3")
    for row in "${@:4}"; do
      IFS=: read -r devices calls target <<<"$row"
      [[ $devices == CPUs || $gpu == present ]] || continue
      case $devices in
        CPUs) settings=(ORRERY_CUDA=0 ORRERY_OPENCL=0) ;;
        GPU) settings=() ;;
        # One such call would not earn back the start.
        'started GPU') settings=(ORRERY_SCALAPACK_MIN_N=0) ;;
      esac
      ours=$(orrery_fresh on_ranks "$cores" env "${settings[@]}" "$bin/orrery" with-scalapack "${run[@]}" "$calls" 2>"$scratch/table")
      require_same "${check_of[$1]}" "$ours" "$theirs"
      name="${1^} $2, $devices, best of $calls, GFlop/s / ScaLAPACK"
      record "$name" gflops "$ours" "$theirs"
      ((round + 1 < rounds)) && continue
      summarise "$name" at_least "$target"
      grep -E 'served|passed on' "$scratch/table" >&2
    done
  done
}

# Sets `gpu` and `grid`, and fails if there is nothing to measure.
prepare_drop_in() {
  local rows
  for ((rows = cores; rows * rows > cores || cores % rows != 0; --rows)); do :; done
  grid=("$rows" $((cores / rows)))
  if [[ ! -x $bin/bench_scalapack || ! -e $bin/../lib/liborrery_scalapack.so ]]; then
    skip "The ScaLAPACK library" "it needs ScaLAPACK"
    return 1
  fi
  gpu=present
  has_gpu || { gpu=absent && skip "The ScaLAPACK library on a GPU" "no GPU"; }
}

dense_jobs=(cholesky lu inverse complex_cholesky gemm)

# run_routines DEVICES CALLS CASE...: appends the lines of bench_routines to the file `calls`.
run_routines() {
  local settings=()
  [[ $1 == GPU ]] || settings=(ORRERY_CUDA=0 ORRERY_OPENCL=0)
  orrery_fresh on_ranks "$cores" env "${settings[@]}" "$bin/bench_routines" "$bin/../lib/liborrery_scalapack.so" \
    "${grid[@]}" "${@:2}" >>"$scratch/calls"
}

# record_seconds NAME: notes a round for each line of Orrery's and ScaLAPACK's seconds on standard input.
record_seconds() {
  local ours theirs
  awk '{ print 1 / $1, 1 / $2 }' | while read -r ours theirs; do record "$1" rate "\"rate\":$ours" "\"rate\":$theirs"; done
}

# summarise_routines KIND CASE...: a row for each case, which takes its calls out of that file.
summarise_routines() {
  # A median leaves out the calls that pay for a start.
  local case name="All these calls together, $1, runs/s / ScaLAPACK"
  awk '{ ours += $2; theirs += $3 } END { print ours, theirs }' "$scratch/calls" | record_seconds "$name"
  rounds=1 summarise "$name" at_least 0.97
  for case in "${@:2}"; do
    name="${case/:/ }, $1, $(grep -c "^$case .* served" "$scratch/calls" || :) served, calls/s / ScaLAPACK"
    awk -v case="$case" '$1 == case { print $2, $3 }' "$scratch/calls" | record_seconds "$name"
    summarise "$name" at_least 0.97
  done
  rm "$scratch/calls"
}

# Each kind of routine, at the sizes around which serving begins to gain. One process makes all the calls, as a long
# program does, and the first case earns the start.
drop_in_routines() {
  local used=$cores gpu grid devices n
  prepare_drop_in || return 0
  local all=(gemm symm syrk syr2k trmm trsm geadd potrf potrs posv potri trtri getrf getrs gesv getri gels)
  local some=(gemm syrk trsm potrf trtri getrf) cases=(pdgesv:6144)
  for n in 256 1024 2048 4096; do
    cases+=("${all[@]/*/pd&:$n}")
    ((n == 4096)) || cases+=("pdsyevd:$n" "pdsyevx:$n" "pdsyevr:${n}x$((n / 2))")
  done
  cases+=(pd{gemm,syrk,trsm,potrs,getrf,getrs,gels}:8192x256 pd{gemm,getrf,gels}:8192x1024 pzheevd:1024)
  cases+=("${some[@]/*/ps&:4096}" "${some[@]/*/pc&:2048}" "${some[@]/*/pz&:2048}")
  for devices in CPUs GPU; do
    [[ $devices == CPUs || $gpu == present ]] || continue
    run_routines "$devices" "$rounds" "${cases[@]}"
    summarise_routines "$devices" "${cases[@]}"
  done
}

# A program's only call, at the sizes around which it begins to earn a start. Any GPU is there to be started.
drop_in_lone() {
  local used=$cores gpu grid round case cases=(pdgemm:1792 pdgetrf:{1280,4096,5120} pdpotrf:{3072,6144} pdsyevd:4096)
  prepare_drop_in || return 0
  for ((round = 0; round < rounds; ++round)); do
    for case in "${cases[@]}"; do run_routines GPU 1 "$case"; done
  done
  summarise_routines lone "${cases[@]}"
}

drop_in() {
  local used=$cores gpu grid job
  prepare_drop_in || return 0
  for job in "${dense_jobs[@]}"; do
    [[ $gpu == absent ]] || compare_drop_in "$job" 4096 3 "started GPU:3:2"
    compare_drop_in "$job" 8192 1 "CPUs:1:$( ((cores >= 16)) && echo 1.4 || echo 0.97)" GPU:1:0.97
  done
}

# ScaLAPACK takes from 5 s to a minute for each of these, and no less for a second call.
drop_in_large() {
  local used=$cores gpu grid job
  prepare_drop_in || return 0
  if ((cores < 16)); then
    skip "The ScaLAPACK library from n = 16384" "it needs 16 cores"
    return
  fi
  for job in "${dense_jobs[@]}"; do compare_drop_in "$job" 16384 1 CPUs:1:0.97 GPU:1:0.97 GPU:2:15; done
  [[ $gpu == present ]] || return 0
  compare_drop_in cholesky 32768 1 GPU:1:0.97 GPU:2:30
  for job in eigh complex_eigh; do compare_drop_in "$job" 8192 1 GPU:1:0.97 GPU:2:12; done
}

# The input of pw.x for 4 x 4 x 4 cubic cells of silicon. The atoms are a little out of place, so that no symmetry helps.
silicon() {
  cat <<END
&control pseudo_dir='$1', outdir='$scratch/espresso', disk_io='none' /
&system ibrav=1, celldm(1)=41.04, nat=512, ntyp=1, ecutwfc=8 /
&electrons electron_maxstep=3, scf_must_converge=.false. /
ATOMIC_SPECIES
Si 28.086 Si.pz-vbc.UPF
K_POINTS gamma
ATOMIC_POSITIONS alat
END
  awk 'function put(x, y, z) { printf "Si %.6f %.6f %.6f\n", shaken(x), shaken(y), shaken(z) }
    function shaken(place) { return place / 16 + sin(++count ^ 2) / 800 }
    BEGIN {
      for (x = 0; x < 16; x += 2) for (y = 0; y < 16; y += 2) for (z = (x + y) % 4; z < 16; z += 4) {
        put(x, y, z)
        put(x + 1, y + 1, z + 1)
      }
    }'
}

# espresso [COMMAND...]: the runs a second, from mpirun's start to its end, and the last energy.
espresso() {
  local start=$EPOCHREALTIME energy
  energy=$(cd "$scratch" && orrery_fresh on_ranks 16 "$@" pw.x -nd 16 -in silicon.in | awk '/^! +total energy/ { print -$5 }' OFMT=%.8f)
  awk -v start="$start" -v end="$EPOCHREALTIME" -v energy="$energy" \
    'BEGIN { printf "\"per_second\":%g,\"energy\":%s", 1 / (end - start), energy }'
}

# Quantum ESPRESSO must be installed, with its pseudopotentials in ESPRESSO_PSEUDO or where Debian has them.
drop_in_espresso() {
  local used=16 gpu grid round ours theirs pseudo=${ESPRESSO_PSEUDO:-/usr/share/espresso/pseudo}
  local name="pw.x on 512 atoms, GPU, runs/s / ScaLAPACK"
  prepare_drop_in || return 0
  if ((cores < used)) || [[ $gpu == absent || -z $(type -P pw.x) || ! -e $pseudo/Si.pz-vbc.UPF ]]; then
    skip "$name" "it needs $used cores, a GPU, pw.x and its pseudopotentials"
    return
  fi
  silicon "$pseudo" >"$scratch/silicon.in"
  for ((round = 0; round < rounds; ++round)); do
    # Each goes first in every other round, since a shared host's speed drifts.
    ((round % 2 != 0)) || theirs=$(espresso)
    ours=$(espresso "$(realpath "$bin/orrery")" with-scalapack)
    ((round % 2 == 0)) || theirs=$(espresso)
    require_same energy "$ours" "$theirs"
    record "$name" per_second "$ours" "$theirs"
  done
  summarise "$name" at_least 1.3
}
