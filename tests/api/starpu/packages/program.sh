#!/usr/bin/env bash
# program.sh PACKAGE: a C99 program builds with the flags of that package alone, and runs.
# shellcheck source=tests/api/starpu/packages/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

use_package "$1"
version=${1#*-}
[[ $(pkg-config --modversion "$1") == "$version".* ]]
if [[ $1 == starpumpi-* ]]; then cflags+=(-DWITH_MPI); fi
"$CC" -std=c99 -Wall -Wextra -Werror "-DEXPECTED_MINOR=${version#*.}" "${cflags[@]}" "$here/program.c" "${libs[@]}" -o program
output=$(ORRERY_HOME=$scratch STARPU_NCPU=1 STARPU_NCUDA=0 STARPU_NOPENCL=0 ./program)
echo "$output"
[[ $output == "StarPU $version: 3 6 9" ]]
