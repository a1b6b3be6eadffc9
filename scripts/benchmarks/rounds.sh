# shellcheck shell=bash disable=SC2154 # scripts/bench sources this file, and sets its variables.
# Gathers the figures of the rounds, and prints each row as text and as JSON.

# field KEY: that number from the JSON object on standard input.
field() { grep -o "\"$1\":[-+.0-9e]*" | head -n 1 | cut -d : -f 2; }

# Each run of Orrery is a first run, with no stored model.
orrery_fresh() { ORRERY_HOME=$(mktemp -d -p "$scratch") "$@"; }

# checked COMMAND...: its output, but only if it succeeds. For where the shell would drop the status.
checked() {
  local output
  output=$("$@") || fail "this has failed: $*"
  echo "$output"
}

has_gpu() { [[ $("$bin/orrery" info) == *$'\n  cuda '* ]]; }

# best_setting KEY least|most COMMAND SETTING...: the one for which `COMMAND SETTING` does best.
# A setting may be several words.
best_setting() {
  local setting figure order=()
  if (($# == 4)); then
    echo "$4"
    return
  fi
  [[ $2 == least ]] || order=(--reverse)
  for setting in "${@:4}"; do
    # shellcheck disable=SC2086
    figure=$(checked "$3" $setting | field "$1")
    echo "$figure $setting"
  done | sort -g "${order[@]}" | sed -n '1s/^[^ ]* //p'
}

# require_same KEY ONE OTHER: the two runs have computed the same.
require_same() {
  awk -v a="$(field "$1" <<<"$2")" -v b="$(field "$1" <<<"$3")" 'BEGIN { exit !(a > 0 && (a - b) ^ 2 < 1e-22 * a ^ 2) }' ||
    fail "the results differ: $2 and $3"
}

# record NAME KEY OURS THEIRS: notes one round's figures.
record() {
  local ours theirs
  if ! ours=$(field "$2" <<<"$3") || ! theirs=$(field "$2" <<<"$4"); then fail "$1: a run has failed"; fi
  awk -v a="$ours" -v b="$theirs" 'BEGIN { print a, b, a / b }' >>"$scratch/${1//\//_}"
}

begin_table() {
  printf '%-68s %9s %9s %7s\n' "" Orrery peer ratio
  : >"$scratch/rows"
}

# add_row MEMBERS: the file is whole after each row, since a long run may be cut short.
add_row() {
  printf '{"part": "%s", %s}\n' "$part" "$1" >>"$scratch/rows"
  printf '{"processor": "%s", "cores": %d, "rounds": %d, "rows": [\n%s\n]}\n' \
    "$(sed -n '/^model name/ { s/[^:]*: //; s/["\\]//g; p; q }' /proc/cpuinfo)" "$cores" "$rounds" \
    "$(sed '$!s/$/,/' "$scratch/rows")" >"$json"
}

# skip NAME REASON
skip() {
  printf '%-68s skipped: %s\n' "$1" "$2"
  add_row "\"name\": \"$1\", \"skipped\": \"$2\""
}

# ranked NAME COLUMN LINE: of the rounds' figures in increasing order.
ranked() { cut -d ' ' -f "$2" "$scratch/${1//\//_}" | sort -g | sed -n "$3p"; }

# summarise NAME [at_least|at_most|within TARGET]: the medians of both figures and of their ratio, and the ratio's range.
# `within` bounds the ratio's distance from 1.
summarise() {
  local middle=$(((rounds + 1) / 2)) ours theirs ratio least most met verdict='' target=''
  ours=$(ranked "$1" 1 $middle) theirs=$(ranked "$1" 2 $middle) ratio=$(ranked "$1" 3 $middle)
  least=$(ranked "$1" 3 1) most=$(ranked "$1" 3 '$')
  if (($# == 3)); then
    met=$(awk -v r="$ratio" -v side="$2" -v t="$3" 'BEGIN {
      holds = side == "within" ? (r - 1) ^ 2 <= t ^ 2 : side == "at_least" ? r >= t : r <= t
      print holds ? "true" : "false" }')
    target=", \"$2\": $3, \"met\": $met"
    verdict="  ${2/_/ } $3: met"
    [[ $met == true ]] || verdict="  ${2/_/ } $3: MISSED"
  fi
  printf '%-68s %9.5g %9.5g %7.3f (%.3f to %.3f)%s\n' "$1" "$ours" "$theirs" "$ratio" "$least" "$most" "$verdict"
  add_row "\"name\": \"$1\", \"orrery\": $ours, \"peer\": $theirs, \"ratio\": $ratio, \"least\": $least, \"most\": $most$target"
}
