#!/usr/bin/env bash
# usage: run_tester.sh ORRERY TESTER ROUTINE...
# Runs one of ScaLAPACK's testers with every call served. It must pass, and must have called those routines.
set -euo pipefail

ORRERY_HOME=$(mktemp -d)
export ORRERY_HOME
trap 'rm -rf "$ORRERY_HOME"' EXIT
cd "$ORRERY_HOME"
cp "$(dirname "$2")"/*.dat .
# With some CPUs' rounding, ScaLAPACK 2.2.1's iterative refinement hangs in pslacon, with no library preloaded too.
sed --in-place 's/^T\(.*Iter. Ref.\)/F\1/' ./*.dat
ORRERY_SCALAPACK_MIN_N=0 mpirun -np 4 "$1" with-scalapack "$2" >printed 2>table || { cat printed table; exit 1; }
cat printed table

for routine in "${@:3}"; do grep --extended-regexp --quiet "^  $routine +[0-9]+ +[0-9.]+  served" table; done
# Only an empty call is small here.
excused='it is small'
if [[ $2 == *pb3tst ]]; then
  excused+='|arguments are invalid'
  # The columns count the tests that were run, passed, failed and skipped.
  for routine in "${@:3}"; do grep --extended-regexp --quiet "${routine^^} +16 +16 +0 +0" printed; done
  if grep --extended-regexp 'FAILED +[*]|ERROR' printed; then exit 1; fi
else
  grep --extended-regexp --quiet '^ *[1-9][0-9]* tests completed and passed' printed
  grep --extended-regexp --quiet '^ *0 tests completed and failed' printed
fi
if grep 'passed on' table | grep --extended-regexp --invert-match "$excused"; then exit 1; fi
