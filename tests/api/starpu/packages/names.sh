#!/usr/bin/env bash
# names.sh TABLE VERSION: the API provides each name of the table, but for those in absent_names.txt.
# The table is tab-separated, with a title line, and begins with the columns name, kind and header.
# shellcheck source=tests/api/starpu/packages/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

[[ -f $1 ]] || skip "no $1"
tail -n +2 "$1" >table
[[ -s table ]]
use_widest_package "$2"

{
  echo '#include <starpu.h>'
  cut -f3 table | sort -u | while read -r header; do
    if [[ $header == starpu_mpi* ]] && ! has_mpi; then continue; fi
    printf '#if __has_include(<%s>)\n#include <%s>\n#endif\n' "$header" "$header"
  done
} >includes.h
"$CC" -E -dM "${cflags[@]}" includes.h >macros
if grep -q '^#define __clang__ ' macros; then cflags+=(-ferror-limit=0); fi

# Writes one use of each type, or of each other name, that is not yet known to be lacking. The compiler's
# messages give the name as that of the file. Types are for C++, which needs no `struct` or `enum` before them.
write_uses() {
  awk -F'\t' -v types="$1" '
    BEGIN { print "#include \"includes.h\"\nint main(void) { return 0; }" }
    FILENAME == "lacking" { lacking[$1]; next }
    $1 in lacking || ($2 == "type") != types { next }
    {
      if ($2 == "type") use = "typedef " $1 "* use_" FNR ";"
      else if ($2 ~ /function|variable/) use = "__typeof__(" $1 ")* use_" FNR " = &" $1 ";"
      else if ($2 == "enum-constant") use = "int use_" FNR " = " $1 ";"
      else use = "#error"
      print "#ifndef " $1 "\n#line 1 \"name/" $1 "\"\n" use "\n#endif"
    }' lacking table
}
note_lacking() { sed -nE 's|^name/(\w+):.* error: .*|\1|p; s|.*undefined reference to .(\w+).*|\1|p' messages >>lacking; }

: >lacking
write_uses 1 >types.cpp
write_uses 0 >values.c
"$CXX" -fsyntax-only "${cflags[@]}" types.cpp 2>messages || note_lacking
"$CC" -fsyntax-only "${cflags[@]}" values.c 2>messages || note_lacking
write_uses 0 >values.c
"$CC" "${cflags[@]}" values.c "${libs[@]}" 2>messages || note_lacking

# What is left must build, so that a failure for any other reason does not pass.
write_uses 1 >types.cpp
write_uses 0 >values.c
"$CXX" -fsyntax-only "${cflags[@]}" types.cpp
"$CC" "${cflags[@]}" values.c "${libs[@]}"

grep -vE '^(#|$)' "$here/absent_names.txt" | while read -r unless names; do
  grep -q "^#define $unless " macros || tr -s ' ' '\n' <<<"$names"
done >excused
awk -F'\t' '
  FILENAME == "lacking" { lacking[$1]; next }
  FILENAME == "excused" { excused[$1]; next }
  $1 in lacking && !($1 in excused) && !($3 in excused) { print $3 ": " $1 " (" $2 ")" }' lacking excused table |
  sort >unexcused

echo "$(wc -l <table) names, of which $(sort -u lacking | wc -l) are absent, $(wc -l <unexcused) with no reason"
cat unexcused
[[ ! -s unexcused ]]
