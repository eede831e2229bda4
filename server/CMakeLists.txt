sough_part(sough_pool FOLDERS pool NEEDS sough_proto Threads::Threads)

pkg_check_modules(UV REQUIRED IMPORTED_TARGET GLOBAL libuv)
pkg_check_modules(NETTLE REQUIRED IMPORTED_TARGET GLOBAL nettle)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3)
find_library(WSLAY_LIBRARY wslay REQUIRED)
find_library(HTTP_PARSER_LIBRARY http_parser REQUIRED)
sough_part(sough_server FOLDERS access cluster cluster/hands driver log net report web
           NEEDS sough_lod sough_wire sough_tls Threads::Threads PkgConfig::UV PkgConfig::NETTLE
                 PkgConfig::SQLITE ${WSLAY_LIBRARY} ${HTTP_PARSER_LIBRARY})

pkg_check_modules(NATS IMPORTED_TARGET GLOBAL libnats>=3.4)
if(NATS_FOUND)
  file(GLOB nats_sources CONFIGURE_DEPENDS cluster/nats/*.c)
  target_sources(sough_server PRIVATE ${nats_sources})
  target_link_libraries(sough_server PUBLIC PkgConfig::NATS)
  target_compile_definitions(sough_server PUBLIC SOUGH_HAS_NATS)
else()
  message(STATUS "Leaving out clusters, which need nats.c 3.4 or later")
endif()

add_executable(soughd main.c state_folder.c)
target_link_libraries(soughd PRIVATE sough_server sough_pool sough_args)
file(RELATIVE_PATH viewer ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/sough/viewer)
target_compile_definitions(soughd PRIVATE SOUGH_VIEWER_FROM_PROGRAM="${viewer}")
get_filename_component(viewer ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${viewer} ABSOLUTE)
get_filename_component(data ${viewer} DIRECTORY)
file(MAKE_DIRECTORY ${data})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/clients/viewer/dist ${viewer} SYMBOLIC)
