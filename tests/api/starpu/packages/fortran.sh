#!/usr/bin/env bash
# A Fortran program builds with the compiled modules and with their source, and all that they declare exists.
# shellcheck source=tests/api/starpu/packages/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

[[ $FC == *gfortran* ]] || skip "no gfortran"
has_mpi || skip "no MPI"
use_package starpumpi-1.4
root=$PKG_CONFIG_PATH/../..
modules=$root/include/starpu/1.4

nm --dynamic --defined-only --format=just-symbols "$root"/lib/libstarpu{,mpi}-1.4.so | sort -u >defined
sed -n 's/.*bind(C, name="\(.*\)")/\1/p' "$modules"/*.f90 | sort -u >declared
[[ -s declared ]]
comm -23 declared defined | tee missing
[[ ! -s missing ]]

run() { ORRERY_HOME=$scratch STARPU_NCPU=1 STARPU_NCUDA=0 STARPU_NOPENCL=0 "$MPIEXEC" -n 2 ./program; }
"$FC" "-I$modules" "$here/program.f90" "${libs[@]}" -o program
run
"$FC" -std=f2018 "$modules"/{fstarpu_mod,fstarpu_mpi_mod}.f90 "$here/program.f90" "${libs[@]}" -o program
run
