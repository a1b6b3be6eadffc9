# awk -v folder=FOLDER -f listings.awk PAGE writes a page's listings to that folder, by the words after each fence.
#
#   LANGUAGE NAME.EXT  a file of that name
#   cpp                a part of a program, as 1.inc, 2.inc, ...
#   sh                 commands, as 01.sh, 02.sh, ...; "sh PROGRAM" needs that program, and names it in NN.needs
#   sh elsewhere       commands that a test cannot follow, such as those for a batch system
#   text printed       lines that the commands before must print, as NN.printed
#   text, or nothing   no code

/^```/ && is_inside { is_inside = 0; if (file != "") close(folder "/" file); next }

/^```/ {
  is_inside = 1
  file = ""
  language = substr($1, 4)
  if ($2 ~ /\./) file = $2
  else if (language == "cpp" && $2 == "") file = ++parts ".inc"
  else if (language == "text" && $2 == "printed") file = sprintf("%02d.printed", scripts)
  else if (language == "sh" && $2 != "elsewhere") {
    file = sprintf("%02d.sh", ++scripts)
    if ($2 != "") print $2 > sprintf("%s/%02d.needs", folder, scripts)
  } else if (language != "sh" && language != "text" && language != "") {
    print FILENAME ":" FNR ": no test would use this listing" > "/dev/stderr"
    exit 1
  }
  next
}

is_inside && file != "" { print > (folder "/" file) }
