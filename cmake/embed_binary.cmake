# cmake -DNAME=symbol -DINPUT=file -DOUTPUT=file.c -P embed_binary.cmake
# Writes a C file that defines the input's bytes as an array.
file(READ ${INPUT} digits HEX)
string(REGEX REPLACE "(................................)" "\\1\n" digits "${digits}")
string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${digits}")
file(WRITE ${OUTPUT} "_Alignas(16) const unsigned char ${NAME}[] = {\n${bytes}};\n")
