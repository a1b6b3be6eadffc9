#!/usr/bin/env bash
# folder.sh VERSION: a program builds from StarPU's folders and library names alone, as with STARPU_DIR.
# shellcheck source=tests/api/starpu/packages/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

root=$(realpath "$PKG_CONFIG_PATH/../..")
headers=$root/include/starpu/$1
grep --line-regexp "#define STARPU_MINOR_VERSION ${1#*.}" "$headers/starpu_config.h"
"$CC" "-DEXPECTED_MINOR=${1#*.}" "-I$headers" "$here/program.c" "$root/lib/libstarpu-$1.so" -o program
[[ $(LD_LIBRARY_PATH=$root/lib ORRERY_HOME=$scratch STARPU_NCUDA=0 STARPU_NOPENCL=0 ./program) == "StarPU $1: 3 6 9" ]]

packages=(libstarpu starpu-1.{0,1,2,3,4})
if has_mpi; then packages+=(libstarpumpi starpumpi-1.{0,1,2,3,4}); fi
for package in "${packages[@]}"; do
  [[ $(realpath "$(pkg-config --variable=prefix "$package")") == "$root" ]]
done
