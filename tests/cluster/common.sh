# shellcheck shell=bash disable=SC2034 # The scripts that source this file use its variables.
# For tests whose argument is the path of the orrery command.

set -euo pipefail
orrery=$(realpath -- "${1:?give the path of the orrery command}")
tests=$(realpath -- "$(dirname "${BASH_SOURCE[0]}")")
scripts=$tests/../../scripts
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OPENBLAS_NUM_THREADS=1 OMPI_MCA_pml=ob1
export PATH=$PATH:/usr/sbin:/sbin
unset "${!ORRERY_@}" "${!SLURM_@}" "${!SBATCH_@}" "${!PBS_@}" CUDA_VISIBLE_DEVICES

fail() {
  echo "Failed: $*" >&2
  exit 1
}

skip() {
  echo "Skipped: $*"
  exit 77
}

require() {
  local program
  [[ ${BUILT_WITH_OPEN_MPI:-1} == 1 ]] || skip "it needs a build with Open MPI"
  for program; do command -v "$program" >/dev/null || skip "it needs $program"; done
}

enter_scratch() {
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  chmod 755 "$scratch"
  cd "$scratch"
  export ORRERY_HOME=$scratch/home
}

# Starts the test again with a network, a host name, mounts and processes of its own. Nothing outside can be
# reached from there, and whatever it starts ends with it.
isolate() {
  (($$ != 1)) || return 0
  local private=(unshare --net --uts --mount --pid --fork --mount-proc --kill-child)
  "${private[@]}" ip link add type veth 2>/dev/null || skip "it needs root, namespaces and veth devices"
  exec "${private[@]}" "$0" "$orrery"
}

# await WHAT COMMAND...: until the command succeeds.
await() {
  local deadline=$((SECONDS + 120))
  until "${@:2}"; do
    ((SECONDS < deadline)) || fail "gave up waiting for $1"
    sleep 0.2
  done
}

# expect_text FILE TEXT
expect_text() { grep -qF -- "$2" "$1" || fail "no '$2' in: $(cat "$1")"; }

# expect_report FILE CONDITION: of the JSON report in that file, in jq's language.
expect_report() {
  local report
  report=$(grep '^{' "$1") || fail "no report in: $(cat "$1")"
  jq --exit-status "$2" <<<"$report" >/dev/null || fail "not $2 in: $report"
}

# same_logdet ARGUMENT...: a condition on a report, from an undisturbed Cholesky on one process.
same_logdet() {
  OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_btl=self "$orrery" cholesky "$@" --json |
    jq --raw-output '"(.logdet / \(.logdet) - 1 | fabs) < 1e-12"'
}
