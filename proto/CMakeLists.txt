sough_part(sough_proto FOLDERS base pose NEEDS m)
sough_part(sough_args FOLDERS args NEEDS sough_proto)

pkg_search_module(MSGPACK REQUIRED IMPORTED_TARGET GLOBAL msgpack-c msgpack)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)
sough_part(sough_wire FOLDERS wire NEEDS sough_proto PkgConfig::MSGPACK PkgConfig::ZSTD)
