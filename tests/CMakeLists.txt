pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# sough_tests(FOLDER target..): each FOLDER/**/test_*.c is a program, and a CTest test named by its path.
# A program that exits with 77 is reported as skipped.
function(sough_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/test_*.c)
  foreach(source ${sources})
    string(REGEX REPLACE "test_(.*)\\.c$" "\\1" name ${source})
    string(MAKE_C_IDENTIFIER test_${name} program)
    add_executable(${program} ${source})
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(${program} PRIVATE ${ARGN} PkgConfig::CMOCKA)
    add_test(NAME ${name} COMMAND ${program} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

sough_tests(proto sough_args sough_wire)
sough_tests(clients sough_client)

sough_tests(sim sough_sim)

sough_tests(lod sough_eval sough_pool)
sough_tests(server sough_server)
sough_tests(load sough_load)
add_subdirectory(shaders)
add_subdirectory(e2e)
add_subdirectory(bench)
