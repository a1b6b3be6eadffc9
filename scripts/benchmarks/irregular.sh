# shellcheck shell=bash disable=SC2154 # scripts/bench sources this file, and sets its variables.
# Work whose cost is not known beforehand.

stealing() {
  local round figures
  local names=("Unknown costs, 8 ranks, s, worst round against a work queue" "Even work, 8 ranks, s, any_rank against fixed owners")
  for ((round = 0; round < rounds; ++round)); do
    figures=$(ORRERY_QUIET=1 checked orrery_fresh mpirun -np 8 --oversubscribe --bind-to none "$bin/bench_stealing")
    record "${names[0]}" worst "$figures" "\"worst\":$(field ideal <<<"$figures")"
    record "${names[1]}" open "$figures" "\"open\":$(field fixed <<<"$figures")"
  done
  summarise "${names[0]}" at_most 1.15
  summarise "${names[1]}" at_most 1.03
}

# The ideal balance is the time of all kernels of the rebalanced run, divided by the cores.
rebalancing() {
  local count round figures name
  for count in 2 16; do
    name="Drifting particles, $count ranks, ms a step"
    if ((count > cores)); then
      skip "$name" "fewer than $count cores"
      continue
    fi
    for ((round = 0; round < rounds; ++round)); do
      figures=$(ORRERY_CUDA=0 checked orrery_fresh mpirun -np "$count" --bind-to core "$bin/example_drift" $((500 * count)) |
        awk '!/^#/ { ++n; fixed += $2; ms += $3; ideal += $4 }
          END { printf "\"ms\":%g,\"fixed\":%g,\"ideal\":%g", ms / n, fixed / n, ideal / n }')
      record "$name, against fixed owners" ms "$figures" "\"ms\":$(field fixed <<<"$figures")"
      record "$name, against an ideal balance" ms "$figures" "\"ms\":$(field ideal <<<"$figures")"
    done
    # Two ranks can gain at most a factor of two.
    if ((count == 2)); then summarise "$name, against fixed owners"; else summarise "$name, against fixed owners" at_most 0.5; fi
    summarise "$name, against an ideal balance" at_most 1.2
  done
}

recursion() {
  local peer round ours theirs program
  for peer in llvm gcc; do
    if [[ ! -x $bin/bench_recursion_${peer}_openmp ]]; then
      skip "Recursion, against $peer OpenMP" "the peer is not built"
      continue
    fi
    for ((round = 0; round < rounds; ++round)); do
      ours=$(checked orrery_fresh "$bin/bench_recursion")
      theirs=$(OMP_NUM_THREADS=$cores OMP_PLACES=cores OMP_PROC_BIND=true checked "$bin/bench_recursion_${peer}_openmp")
      for program in fibonacci mergesort; do record "${program^}, s, against $peer OpenMP" "${program}_s" "$ours" "$theirs"; done
    done
    for program in fibonacci mergesort; do summarise "${program^}, s, against $peer OpenMP" at_most 1; done
  done
}
