#!/usr/bin/env bash
# headers.sh FOLDER VERSION: each public header compiles alone, and all together in either order, as C99 and C++.
# shellcheck source=tests/api/starpu/packages/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

use_widest_package "$2"
mapfile -t headers < <(find "$1" -name '*.h' -printf '%P\n' | sort)
((${#headers[@]} > 0))
mkdir units
for header in "${headers[@]}"; do
  if [[ $header == starpu_mpi* ]] && ! has_mpi; then continue; fi
  # The declaration is for headers that are empty in this build.
  printf '#include <%s>\nextern int unit;\n' "$header" | tee -a all >"units/${header//\//_}.c"
done
cp all units/all.c
{ echo '#define STARPU_USE_DEPRECATED_API' && tac all; } >units/all_reversed.c

# Open MPI's own C++ bindings raise warnings.
flags=(-fsyntax-only -Wall -Wextra -Werror -DOMPI_SKIP_MPICXX "${cflags[@]}")
"$CC" -x c -std=c99 "${flags[@]}" units/starpu.h.c

# Some of the toolkits' own headers raise warnings, though not those that starpu.h brings.
for flag in "${cflags[@]}"; do
  if [[ $flag == -I* && ! -e ${flag#-I}/starpu.h && ! -e ${flag#-I}/starpu_config.h ]]; then
    flags+=(-isystem "${flag#-I}")
  fi
done
"$CC" -x c -std=c99 -pedantic "${flags[@]}" units/*.c
"$CXX" -x c++ -std=c++11 "${flags[@]}" units/*.c
"$CXX" -x c++ -std=c++20 "${flags[@]}" units/all.c
