#!/usr/bin/env bash
# follow.sh PAGE PREFIX: runs a page's commands in an empty folder, as a reader would who has installed to PREFIX.
# Status 77 is a skip: some commands needed a program that is missing, and all the others have passed.
set -euo pipefail
shopt -s nullglob

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
page=$(basename "$1" .md)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
awk -v folder=. -f "$here/listings.awk" "$1"

for part in *.inc; do
  grep -qF "#include \"$page/$part\"" "$here"/*.cpp || { echo "no test includes $page/$part" && exit 1; }
done

ln -s "$2" orrery
ln -s "$2" build
export HOME=$scratch ORRERY_HOME=$scratch/home PATH=$2/bin:$PATH
export PKG_CONFIG_PATH=$2/lib/pkgconfig CMAKE_PREFIX_PATH=$2

# What a page takes its reader to have.
write_system() {
  printf '%s\n' '%%MatrixMarket matrix array real general' '2 1' 1 2 >b.mtx
  printf '%s\n' '%%MatrixMarket matrix array real general' '2 2' 4 1 1 3 >A.mtx
  printf '%s\n' '%%MatrixMarket matrix array real general' '2 2' 1 0 0 1 >I.mtx
  for name in A b; do orrery gemm --a I.mtx --b "$name.mtx" --output "$name.npy"; done
}
case $page in
  README | command) write_system ;;
  clusters | report | tracing) ln -s "$EXAMPLE" program ;;
  install) mkdir readme && awk -v folder=readme -f "$here/listings.awk" "$here/../../README.md" && mv readme/trace.cpp . ;;
  python)
    mkdir readme && awk -v folder=readme -f "$here/listings.awk" "$here/../../README.md" && python readme/solve.py
    cp "$here/../../apps/examples/gaussian_process.py" .
    ;;
  scalapack)
    # mpif90 is only a wrapper, which is installed even where its compiler is not.
    mpif90 --version &>/dev/null || { echo "Skipped, with no Fortran compiler" && exit 77; }
    cp "$here/scalapack/program.f90" . && mpif90 program.f90 -lscalapack-openmpi -o program
    ;;
  starpu) cp "$here/starpu/program.c" "$here/../api/starpu/packages/program.f90" . ;;
esac

status=0
for script in *.sh; do
  step=${script%.sh}
  if [[ -f $step.needs ]] && ! command -v "$(<"$step.needs")"; then
    echo "Skipped, with no $(<"$step.needs"): $(<"$script")"
    status=77
    continue
  fi
  bash -eux -o pipefail "$script" 2>&1 | tee output
  [[ -f $step.printed ]] || continue
  while IFS= read -r line; do
    grep -qF -- "$line" output || { echo "the commands did not print: $line" && exit 1; }
  done <"$step.printed"
done
exit $status
