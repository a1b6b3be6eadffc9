#!/usr/bin/env bash
# folders.sh CHECKOUT: the includes between source folders form no cycle. The StarPU front end reaches the
# graph through the session alone.
set -euo pipefail
cd "$1"

# Prints "FOLDER INCLUDED_FOLDER" for each quoted include, which is looked up as the build's include paths would.
edges() {
  local file header root
  grep --recursive --include='*.[ch]pp' --only-matching '^#include "[^"]*' core devices models policies mpi api apps |
    while IFS=: read -r file header; do
      header=${header#*\"}
      for root in "${file%/*}" "${file%/*/*}" core devices models policies mpi api/session apps; do
        [[ -f $root/$header ]] || continue
        header=$root/$header
        echo "${file%/*} ${header%/*}"
        break
      done
    done | sort --unique
}

found=$(edges)
grep --quiet --line-regexp 'core/engine core/graph' <<<"$found"
# tsort names the folders of each cycle, and then fails.
tsort <<<"$found" >/dev/null

if grep --recursive --extended-regexp '\b(Node|NodeRef|Submission|Engine)\b|[.>](engine|node)\(\)' api/starpu; then exit 1; fi
