#!/usr/bin/env bash
# exports.sh PREFIX: the installed libraries are versioned, keep to their own names, hold one copy of the runtime,
# and load only what they need.
set -euo pipefail
export LC_ALL=C
status=0

# expect_none COMPLAINT LINES
expect_none() {
  [[ -z $2 ]] || { printf '%s:\n%s\n' "$1" "$2" && status=1; }
}
exported() { nm --dynamic --defined-only --format=just-symbols "$@" | sort -u; }

mapfile -t libraries < <(find "$1" -type f -name 'liborrery*.so.*')
((${#libraries[@]} >= 5))

for library in "${libraries[@]}"; do
  name=$(basename "$library")
  objdump --private-headers "$library" | grep -E 'SONAME .*\.so\.[0-9]' >/dev/null || expect_none "No version" "$name"
  case $name in
    liborrery_scalapack.*) allowed='^p[sdcz][a-z2]+_$' ;;
    liborrery_starpu_mpi*) allowed='^(MPI_Init|f?starpu_mpi_init)\w*$' ;;
    liborrery_starpu*) allowed='^((orrery_|f)?starpu_|_ZN6orrery6starpu7Sharing)\w+$' ;;
    # Mangled, since a template's demangled name begins with its return type.
    *) allowed='^_Z(T[HISV]|GV|Z|Thn[0-9]+_)*NK?6orrery' ;;
  esac
  names=$(exported "$library")
  [[ -n $names ]]
  expect_none "$name exports" "$(grep -vE "$allowed" <<<"$names")"
done

for library in "${libraries[@]}" "$(find "$1" -name 'orrery_scalapack_server*')"; do
  [[ -n $library ]] || continue
  expect_none "$library loads" "$(ldd "$library" | cut -d= -f1 | grep -E 'libcu(da|blas|solver|sparse)')"
  [[ $library == */liborrery.so.* ]] ||
    expect_none "$library has its own" "$(nm --demangle --defined-only "$library" | grep 'orrery::core::Engine::Engine')"
done

runtime=$(find "$1" -name liborrery.so)
needs=$(ldd "$runtime")
expect_none "The node-local runtime loads" "$(cut -d= -f1 <<<"$needs" | grep -E 'mpi|blas')"
exit $status
