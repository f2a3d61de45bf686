# Writes OUTPUT, the rows of the table in src/base/embedded.c, from the paths in FILES.
set(rows "")
foreach(path IN LISTS FILES)
  file(READ "${path}" hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND rows "{\"${path}\", (const unsigned char[]){${bytes}0}},\n")
endforeach()
file(WRITE "${OUTPUT}" "${rows}")
