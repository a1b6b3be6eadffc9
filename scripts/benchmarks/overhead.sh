# shellcheck shell=bash disable=SC2154 # scripts/bench sources this file, and sets its variables.
# The cost of a task. Each program checks its own results.

overhead() {
  local peer ours theirs round names
  for peer in llvm gcc; do
    names=("Empty task, ns, against $peer OpenMP" "METG, us, against $peer OpenMP")
    if [[ ! -x $bin/bench_overhead_${peer}_openmp ]]; then
      skip "${names[1]}" "the peer is not built"
      continue
    fi
    for ((round = 0; round < rounds; ++round)); do
      ours=$(orrery_fresh "$bin/bench_overhead")
      theirs=$(OMP_NUM_THREADS=$cores OMP_PLACES=cores OMP_PROC_BIND=true "$bin/bench_overhead_${peer}_openmp")
      record "${names[0]}" chain_ns "$ours" "$theirs"
      record "${names[1]}" metg_us "$ours" "$theirs"
    done
    summarise "${names[0]}"
    summarise "${names[1]}" at_most 0.333
  done
}

# on_starpu POLICY: runs `peer_run` with `workers` workers.
on_starpu() {
  STARPU_SCHED="$1" STARPU_HOME="$scratch" STARPU_SILENT=1 STARPU_NCPU="$workers" STARPU_NOPENCL=0 \
    "${peer_run[@]}" 2>/dev/null
}

# against_starpu NAME KEY least|most [TARGET...]: `run` beside `peer_run` with the best of `policies`.
against_starpu() {
  local best round name
  if [[ ! -x $bin/bench_starpu_peer ]]; then
    skip "$1" "StarPU is not installed"
    return
  fi
  best=$(best_setting "$2" "$3" on_starpu "${policies[@]}")
  name="$1, against StarPU's $best"
  for ((round = 0; round < rounds; ++round)); do
    record "$name" "$2" "$(ORRERY_CUDA=0 ORRERY_CPUS=$workers checked orrery_fresh "${run[@]}")" "$(checked on_starpu "$best")"
  done
  summarise "$name" "${@:4}"
}

# One C source, built against each library. Debian's StarPU has at most 4 workers.
starpu() {
  local all=$((cores < 4 ? cores : 4)) policies=(lws prio eager) ranks launch
  local workers=$all run=("$bin/bench_starpu_orrery") peer_run=("$bin/bench_starpu_peer")
  against_starpu "StarPU API, empty task, ns" chain_ns least
  against_starpu "StarPU API, METG, us" metg_us least at_most 0.25
  for ranks in 1 2; do
    workers=$((all / ranks))
    # Without the variable, each rank's workers would take the host's first cores. A spare one is for polling.
    launch=(mpirun -np "$ranks" --map-by "slot:PE=$((workers + (cores >= all + ranks)))" --bind-to core env STARPU_WORKERS_GETBIND=1)
    run=("${launch[@]}" "$bin/bench_starpu_orrery" 16 384) peer_run=("${launch[@]}" "$bin/bench_starpu_peer" 16 384)
    against_starpu "StarPU API, Cholesky 6144, $ranks ranks, GFlop/s" gflops most
  done
}

# One core a rank.
ranks() {
  local count round name launch theirs way run peer_run workers=1
  # STARPU_MPI_DRIVER_CALL_FREQUENCY would save StarPU a thread, but with it 1.3.10 hangs on this graph.
  local policies=(lws)
  for count in 2 4; do
    name="METG on $count ranks, us, against plain MPI"
    if ((count > cores)); then
      skip "$name" "fewer than $count cores"
      continue
    fi
    launch=(mpirun -np "$count" --bind-to core)
    for ((round = 0; round < rounds; ++round)); do
      theirs=$(checked "${launch[@]}" "$bin/bench_overhead_plain_mpi")
      for way in submitted replayed; do
        record "$name, $way" metg_us "$(checked orrery_fresh "${launch[@]}" "$bin/bench_overhead_ranks" "$way")" "$theirs"
      done
    done
    summarise "$name, submitted" at_most 4
    summarise "$name, replayed" at_most 2
    ((count == 2)) || continue
    # Where there are enough, a second core goes to StarPU's polling thread.
    launch=(mpirun -np 2 --map-by "slot:PE=$((cores < 4 ? 1 : 2))" --bind-to core env STARPU_WORKERS_GETBIND=1)
    run=("${launch[@]}" "$bin/bench_starpu_orrery" ranks) peer_run=("${launch[@]}" "$bin/bench_starpu_peer" ranks)
    against_starpu "StarPU API, METG on 2 ranks, us" metg_us least at_most 0.25
  done
}

# compare_growth NAME TASKS HANDLES FEWER_TASKS FEWER_HANDLES
compare_growth() {
  local round
  for ((round = 0; round < rounds; ++round)); do
    record "$1" task_ns "$(checked orrery_fresh "$bin/bench_growth" "$2" "$3")" "$(checked orrery_fresh "$bin/bench_growth" "$4" "$5")"
  done
  summarise "$1" at_most 1.2
}

growth() {
  compare_growth "A task, ns, 2,000,000 tasks against 200,000" 2000000 1000 200000 1000
  compare_growth "A task, ns, 10,000 handles against 1,000" 1000000 10000 1000000 1000
  compare_growth "A task, ns, 100,000 handles against 10,000" 1000000 100000 1000000 10000
}
