#!/usr/bin/env bash
# exports.sh PREFIX ARCHIVES: the installed libraries are versioned, and export the public API, all of it and no more.
# ARCHIVES is the folder of the layers' static libraries.
set -euo pipefail
export LC_ALL=C
status=0

# expect_none COMPLAINT LINES
expect_none() {
  [[ -z $2 ]] || { printf '%s:\n%s\n' "$1" "$2" && status=1; }
}
exported() { nm --dynamic --demangle --defined-only --format=just-symbols "$@" | sort -u; }

mapfile -t libraries < <(find "$1" -type f -name 'liborrery*.so.*')
((${#libraries[@]} >= 5))
internal='orrery::(core|api|devices|models|policies|checkpoint|starpu|scalapack|mpi::[A-Z]\w*|linalg::(kernels|[A-CE-Z]\w*))(::|<|$)'

for library in "${libraries[@]}"; do
  name=$(basename "$library")
  objdump --private-headers "$library" | grep -E 'SONAME .*\.so\.[0-9]' >/dev/null || expect_none "No version" "$name"
  case $name in
    liborrery_scalapack.*) allowed='^p[sd](potrf|gemm)_$' ;;
    liborrery_starpu_mpi*) allowed='^(MPI_Init|f?starpu_mpi_init)\w*$' ;;
    liborrery_starpu*) allowed='^(orrery_|f)?starpu_\w+$' ;;
    *) allowed='^([a-z ]+ )?orrery::' ;;
  esac
  names=$(exported "$library" | sed 's/(.*//')
  [[ -n $names ]]
  expect_none "$name exports" "$(grep -vE "$allowed" <<<"$names"; grep -E "$internal" <<<"$names")"
done

public=$(nm --demangle --defined-only "$2"/liborrery_{core,devices,models,policies,cluster,session,runtime,mpi,linalg,checkpoint}.a |
  sed -n 's/^[0-9a-f]* T //p' | grep -E '^orrery::([A-Z]|detail::|\w+[[(])' | sort -u)
expect_none "No library exports" "$(comm -23 - <(exported "${libraries[@]}") <<<"$public")"

runtime=$(find "$1" -name liborrery.so)
needs=$(ldd "$runtime")
expect_none "The node-local runtime loads" "$(cut -d= -f1 <<<"$needs" | grep -E 'mpi|blas')"
exit $status
