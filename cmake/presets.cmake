# A script: writes OUT, the C file that sim/import/presets.h declares, from the .ls files in FOLDER.

file(GLOB paths ${FOLDER}/*.ls)
foreach(path ${paths})
  get_filename_component(name ${path} NAME_WE)
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped ${hex})
  string(APPEND names "\"${name}\", ")
  string(APPEND texts "\"${escaped}\",\n")
endforeach()
list(LENGTH paths count)
file(WRITE ${OUT} "#include \"sim/import/presets.h\"
const size_t preset_count = ${count};
const char *const preset_names[] = {${names}};
const char *const preset_texts[] = {\n${texts}};\n")
