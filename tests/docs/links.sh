#!/usr/bin/env bash
# links.sh FOLDER: every relative link of the manual there leads to a file.
set -euo pipefail
status=0
for page in "$1"/README.md "$1"/docs/*.md; do
  while read -r target; do
    [[ -e $(dirname "$page")/$target ]] || { echo "$page links to $target" && status=1; }
  done < <(awk '/^```/ { is_code = !is_code } !is_code' "$page" | sed -E 's/\x60[^\x60]*\x60//g' | grep -oP '\]\(\K[^)#:]+(?=[)#])')
done
exit $status
