sough_part(sough_pool FOLDERS pool NEEDS sough_proto Threads::Threads)

pkg_check_modules(UV REQUIRED IMPORTED_TARGET GLOBAL libuv)
find_library(WSLAY_LIBRARY wslay REQUIRED)
find_library(HTTP_PARSER_LIBRARY http_parser REQUIRED)
sough_part(sough_server FOLDERS driver log net web
           NEEDS sough_lod sough_wire PkgConfig::UV ${WSLAY_LIBRARY} ${HTTP_PARSER_LIBRARY})

pkg_check_modules(SQLITE IMPORTED_TARGET GLOBAL sqlite3)
if(SQLITE_FOUND)
  target_link_libraries(sough_server PUBLIC PkgConfig::SQLITE Threads::Threads)
  target_compile_definitions(sough_server PUBLIC SOUGH_HAS_SQLITE)
else()
  message(STATUS "Leaving out the state file, which needs SQLite")
  set_source_files_properties(log/store.c log/state_file.c PROPERTIES HEADER_FILE_ONLY ON)
endif()

add_executable(soughd main.c)
target_link_libraries(soughd PRIVATE sough_server sough_pool sough_args)
target_compile_definitions(soughd PRIVATE SOUGH_VIEWER_FOLDER="${PROJECT_SOURCE_DIR}/clients/viewer/dist")
