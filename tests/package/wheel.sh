#!/usr/bin/env bash
# Installs the checkout with pip in a fresh virtual environment, and tests that package away from the checkout.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"

checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
install_missing "${build_packages[@]}" "${python_packages[@]}"

announce "pip install"
python3 -m venv "$scratch/environment"
export PATH=$scratch/environment/bin:$PATH ORRERY_HOME=$scratch/home
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
unset PYTHONPATH
pip install --quiet . "${python_test_tools[@]}" numba==0.68.1

cp -r pyproject.toml tests/apps/python "$scratch"
cd "$scratch"
orrery cholesky --n 500
python -m pytest --quiet python
"$checkout/tests/docs/follow.sh" "$checkout/docs/python.md" "$scratch/environment"
