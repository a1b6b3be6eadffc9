# shellcheck shell=bash disable=SC2034 # The scripts that source this file use its variables.
# For the tests that use the build tree as a StarPU program does: through pkg-config alone.
# CC, CXX, FC, MPICC, MPICXX, MPIEXEC and PKG_CONFIG_PATH come from ctest.
set -euo pipefail
export LC_ALL=C

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

skip() {
  echo "Skipped: $1"
  exit 77
}

command -v pkg-config >/dev/null || skip "no pkg-config"

has_mpi() { [[ -f $PKG_CONFIG_PATH/starpumpi-1.4.pc ]]; }

# Sets the arrays `cflags` and `libs`. As with StarPU, MPI's own flags come from its compilers.
use_package() {
  [[ -f $PKG_CONFIG_PATH/$1.pc ]] || { echo "$1.pc is missing" && exit 1; }
  read -ra cflags < <(pkg-config --cflags "$1")
  read -ra libs < <(pkg-config --libs "$1")
  if [[ $1 == starpumpi-* ]]; then
    command -v "$MPICC" >/dev/null || skip "no MPI compiler for C beside '$MPICXX'"
    CC=$MPICC CXX=$MPICXX
  fi
}

# The package of that version that has the most headers.
use_widest_package() {
  if has_mpi; then use_package "starpumpi-$1"; else use_package "starpu-$1"; fi
}
