sough_part(sough_proto FOLDERS base pose NEEDS m)

pkg_search_module(MSGPACK REQUIRED IMPORTED_TARGET GLOBAL msgpack-c msgpack)
# The pkg-config file of msgpack-c 6.0.1 gives its headers' folder relative to its prefix, which CMake refuses.
list(TRANSFORM MSGPACK_INCLUDE_DIRS PREPEND "${MSGPACK_PREFIX}/" REGEX "^[^/][^:]*$")
set_target_properties(PkgConfig::MSGPACK PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${MSGPACK_INCLUDE_DIRS}")
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)
sough_part(sough_wire FOLDERS wire NEEDS sough_proto PkgConfig::MSGPACK PkgConfig::ZSTD)

# Their loops over whole tracks are worth vectorising at any length.
set_source_files_properties(pose/shapes.c wire/track.c wire/grid_track.c wire/leaf_track.c wire/wood_track.c wire/wood_reader.c
                            PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")

# So are its loops over a tree's joints.
set_source_files_properties(pose/pose.c PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")

# Not named OPENSSL, which would overwrite what a game's own find_package(OpenSSL) has set.
pkg_check_modules(SOUGH_TLS REQUIRED IMPORTED_TARGET GLOBAL libssl>=3 libcrypto)
sough_part(sough_tls FOLDERS tls NEEDS sough_proto PkgConfig::SOUGH_TLS)
