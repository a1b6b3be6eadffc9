# shellcheck shell=bash disable=SC2154 # scripts/bench sources this file, and sets its variables.
# The Python package beside Dask, SciPy, PyTorch and CuPy. With --bin, the package is the one in the same build folder.

bench_python_tools=(numpy==2.4.6 scipy==1.17.1 dask==2026.11.0 distributed==2026.11.0)

# prepare_python [REQUIREMENT...]: sets `interpreter` to a command that sees the package and its peers, and `python`
# to one that keeps to the CPUs.
# BENCH_PYTHON names an interpreter that has the peers already.
prepare_python() {
  if [[ $bin == build/bin ]]; then
    configure_with_python >/dev/null
    cmake --build build --target orrery_python >/dev/null
  fi
  [[ -d $bin/../python/orrery ]] || fail "$bin was built without ORRERY_PYTHON"
  interpreter=(env "PYTHONPATH=$bin/../python" "${BENCH_PYTHON:-$(python_environment "${bench_python_tools[@]}" "$@")/python}")
  python=(env ORRERY_CUDA=0 ORRERY_OPENCL=0 "${interpreter[@]}")
}

dask_tasks() { "${python[@]}" apps/bench/python_tasks.py dask "$shape" "$1"; }

python_tasks() {
  local python shape best round name
  prepare_python
  for shape in independent chain; do
    name="Empty Python tasks, $shape, us / Dask's threads"
    best=$(best_setting microseconds least dask_tasks 1 "$cores")
    for ((round = 0; round < rounds; ++round)); do
      record "$name" microseconds "$(orrery_fresh "${python[@]}" apps/bench/python_tasks.py orrery "$shape" "$cores")" \
        "$(dask_tasks "$best")"
    done
    summarise "$name" at_most 0.1
  done
}

scipy_routine() { OPENBLAS_NUM_THREADS=$1 "${python[@]}" apps/bench/python_linalg.py scipy "$routine" "$n"; }

# compare_with_scipy N KEY UNIT [TARGET...]
compare_with_scipy() {
  local n=$1 routine best round ours theirs name
  for routine in cholesky solve_pos solve; do
    name="Python $routine $n on $cores cores, $3 / SciPy"
    best=$cores
    ((n > 1000)) || best=$(best_setting milliseconds least scipy_routine 1 "$cores")
    for ((round = 0; round < rounds; ++round)); do
      ours=$(orrery_fresh "${python[@]}" apps/bench/python_linalg.py orrery "$routine" "$n")
      theirs=$(scipy_routine "$best")
      require_same check "$ours" "$theirs"
      record "$name" "$2" "$ours" "$theirs"
    done
    summarise "$name" "${@:4}"
  done
}

python_small() {
  local python
  prepare_python
  compare_with_scipy 200 milliseconds ms at_most 2
}

python_large() {
  local python
  prepare_python
  if ((cores >= 16)); then
    compare_with_scipy 16384 per_second calls/s at_least 1
  else
    skip "Python cholesky and solve 16384 on 16 cores / SciPy" "it needs 16 cores"
    compare_with_scipy 4096 per_second calls/s
  fi
}

solve_on_gpu() { orrery_fresh "${interpreter[@]}" apps/bench/python_linalg.py "$1" solve_pos 32768; }

# The matrix has 8 GiB. Each round counts the faster of the two peers.
python_gpu() {
  local python round ours limited peer theirs title="Python solve_pos 32768 on a GPU, calls/s"
  if ! has_gpu; then
    skip "$title" "no GPU"
    return
  fi
  prepare_python torch==2.11.0 cupy-cuda13x==14.2.0
  for ((round = 0; round < rounds; ++round)); do
    ours=$(checked solve_on_gpu orrery)
    limited=$(ORRERY_DEVICE_MEMORY=2G checked solve_on_gpu orrery)
    theirs=$(for peer in torch cupy; do checked solve_on_gpu "$peer"; done | sort -t : -k 2 -g | sed -n 1p)
    require_same check "$ours" "$theirs"
    require_same check "$limited" "$theirs"
    record "$title / PyTorch or CuPy" per_second "$ours" "$theirs"
    record "$title, in 2 GiB / unlimited" per_second "$limited" "$ours"
  done
  summarise "$title / PyTorch or CuPy" at_least 1.5
  summarise "$title, in 2 GiB / unlimited" at_least 0.7
}

dask_cholesky() { "${python[@]}" apps/bench/python_linalg.py dask tiled 8192 2 "$1"; }

# BENCH_BLOCKS narrows the search for Dask's chunk.
python_tiled() {
  local python best round ours theirs name="Python tiled Cholesky 8192 on 2 ranks, calls/s / Dask's 2 workers"
  prepare_python
  # shellcheck disable=SC2086 # It is a list.
  best=$(best_setting per_second most dask_cholesky ${BENCH_BLOCKS:-512 1024 2048})
  for ((round = 0; round < rounds; ++round)); do
    ours=$(used=2 orrery_fresh on_ranks 2 "${python[@]}" apps/bench/python_linalg.py orrery tiled 8192)
    theirs=$(dask_cholesky "$best")
    require_same check "$ours" "$theirs"
    record "$name" per_second "$ours" "$theirs"
  done
  summarise "$name" at_least 1.5
}
