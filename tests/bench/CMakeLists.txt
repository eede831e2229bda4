file(GLOB bench_sources CONFIGURE_DEPENDS *.c)
add_executable(sough_bench ${bench_sources})
target_compile_definitions(sough_bench PRIVATE SOUGH_SCENES="${PROJECT_SOURCE_DIR}/scenes")
target_link_libraries(sough_bench PRIVATE sough_args sough_eval sough_pool PkgConfig::JANSSON)
