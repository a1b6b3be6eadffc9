# shellcheck shell=bash disable=SC2034 # The scripts that source this file use its variables.
# Shared by the scripts and CI. Sourcing it moves to the root of the checkout.

set -euo pipefail
cd -P "$(dirname "${BASH_SOURCE[0]}")/.."

build_packages=(g++ cmake ninja-build pkg-config libopenmpi-dev openmpi-bin libhwloc-dev libopenblas-dev
  libcli11-dev libfmt-dev nlohmann-json3-dev libeigen3-dev libxxhash-dev zlib1g-dev libarchive-dev ocl-icd-opencl-dev)
test_packages=(libgtest-dev libgmock-dev libscalapack-openmpi-dev scalapack-mpi-test pocl-opencl-icd libclblast-dev
  libhdf5-dev jq make gfortran)
browser_packages=(chromium fonts-liberation)
cluster_packages=(slurm-wlm munge iproute2)
bench_packages=(clang libomp-dev libstarpu-dev)
docs_packages=(doxygen mkdocs)
lint_packages=(clang-format-19 clang-tidy-22 shellcheck git jq)
python_packages=(python3-dev python3-venv)
# From PyPI, since Debian 12 has no nanobind and no ruff, and an older NumPy.
python_test_tools=(numpy==2.4.6 pytest==9.2.0 pytest-timeout==2.4.0 hypothesis==6.179.0 mpi4py==4.1.2 threadpoolctl==3.8.0)
python_tools=("${python_test_tools[@]}" nanobind==3.1.0 ruff==0.17.8 mypy==2.5.0)

export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(env -u OMP_NUM_THREADS nproc)}
# Tasks are the parallelism; without this OpenBLAS starts idle threads of its own in every process.
export OPENBLAS_NUM_THREADS=1
if ((EUID == 0)); then
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
fi

announce() { printf '== %s\n' "$*" >&2; }

fail() {
  printf '%s: %s\n' "$0" "$*" >&2
  exit 1
}

missing_packages() {
  local package
  for package; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
      echo "$package"
  done
}

install_missing() {
  if ! command -v apt-get >/dev/null; then
    announce "There is no apt here; assuming that the equivalents of these are installed: $*"
    return
  fi
  local missing apt=(env DEBIAN_FRONTEND=noninteractive apt-get --quiet --yes --no-install-recommends)
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "there is no sudo; as root, run: apt-get install ${missing[*]}"
    apt=(sudo "${apt[@]}")
  fi
  announce "Installing ${missing[*]}"
  # A fresh system has no package lists, and old lists name files that are gone.
  if ! { apt-get --simulate install "${missing[@]}" &>/dev/null && "${apt[@]}" install "${missing[@]}"; }; then
    "${apt[@]}" update
    "${apt[@]}" install "${missing[@]}"
  fi
}

# GCC 12's sanitizers crash at start on kernels with vm.mmap_rnd_bits = 32. Some containers forbid setarch.
with_fixed_addresses() {
  if setarch --addr-no-randomize true 2>/dev/null; then setarch --addr-no-randomize "$@"; else "$@"; fi
}

# Configures build/ with the default preset and any further CMake arguments.
# shellcheck disable=SC2120 # Most callers have none.
configure() {
  local generator=
  # CMake cannot change the generator of a folder that was configured without the preset.
  [[ ! -f build/CMakeCache.txt ]] || generator=$(sed -n 's/^CMAKE_GENERATOR:INTERNAL=//p' build/CMakeCache.txt)
  cmake --preset default -G "${generator:-Ninja}" --log-level=WARNING "$@"
}

# python_environment REQUIREMENT...: prints the folder of the programs of a virtual environment that has them.
python_environment() {
  local folder
  folder=${XDG_CACHE_HOME:-$HOME/.cache}/orrery-python/$(cksum <<<"$(python3 --version) $*" | cut -d ' ' -f 1)
  if [[ ! -e $folder/complete ]]; then
    { python3 -m venv "$folder" && "$folder/bin/pip" install --quiet --no-compile --disable-pip-version-check "$@"; } >&2 ||
      fail "these cannot be installed: $*"
    touch "$folder/complete"
  fi
  echo "$folder/bin"
}

# Like `configure`, with the Python package. It sets `python_bin` to the folder of the tools.
# shellcheck disable=SC2120 # Most callers have no arguments.
configure_with_python() {
  install_missing "${python_packages[@]}"
  python_bin=$(python_environment "${python_tools[@]}")
  configure -DORRERY_PYTHON=ON -DPython_EXECUTABLE="$python_bin/python" "$@"
}
