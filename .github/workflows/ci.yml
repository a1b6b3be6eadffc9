name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    # The scripts install Debian's packages. The sanitizers need to turn off address randomisation.
    container:
      image: debian:12
      options: --security-opt seccomp=unconfined --shm-size 1g
    timeout-minutes: 45
    steps:
      # Without git, the checkout would be an archive, and the linters list their files with git.
      - run: apt-get update && apt-get install --yes --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD" && .ci/run
