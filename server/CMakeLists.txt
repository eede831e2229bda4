sough_part(sough_pool FOLDERS pool NEEDS sough_proto Threads::Threads)

pkg_check_modules(UV REQUIRED IMPORTED_TARGET GLOBAL libuv)
find_library(WSLAY_LIBRARY wslay REQUIRED)
find_library(HTTP_PARSER_LIBRARY http_parser REQUIRED)
sough_part(sough_server FOLDERS driver log net web
           NEEDS sough_lod sough_wire PkgConfig::UV ${WSLAY_LIBRARY} ${HTTP_PARSER_LIBRARY})

add_executable(soughd main.c)
target_link_libraries(soughd PRIVATE sough_server sough_pool sough_args)
target_compile_definitions(soughd PRIVATE SOUGH_VIEWER_FOLDER="${PROJECT_SOURCE_DIR}/clients/viewer/dist")
