#!/usr/bin/env bash
# usage: run_tester.sh LIBRARY TESTER COUNTS
# Runs one of ScaLAPACK's testers with the library preloaded. It must pass, and rank 0's counts must match COUNTS.
set -euo pipefail

ORRERY_HOME=$(mktemp -d)
export ORRERY_HOME
trap 'rm -rf "$ORRERY_HOME"' EXIT
cd "$ORRERY_HOME"
cp "$(dirname "$2")"/*.dat .
# With some CPUs' rounding, ScaLAPACK 2.2.1's iterative refinement hangs in pslacon, with no library preloaded too.
sed --in-place 's/^T\(.*Iter. Ref.\)/F\1/' ./*.dat
mpirun -np 4 env LD_PRELOAD="$1" ORRERY_STATS=1 "$2" >printed 2>counts || { cat printed counts; exit 1; }
cat printed
grep served counts

grep --extended-regexp --quiet "^orrery: rank 0: $3" counts
if [[ $2 == *llt ]]; then
  grep --extended-regexp --quiet '^ *[1-9][0-9]* tests completed and passed' printed
  grep --extended-regexp --quiet '^ *0 tests completed and failed' printed
else
  # The columns count the tests that were run, passed, failed and skipped.
  grep --extended-regexp --quiet 'P.GEMM +16 +16 +0 +0' printed
  if grep --extended-regexp 'FAILED +[*]|ERROR' printed; then exit 1; fi
fi
