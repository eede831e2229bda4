pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# The tests' own code does little of the work, and takes far longer to compile at -O2 with the sanitizers.
if(SOUGH_SANITIZE)
  add_compile_options(-O1)
endif()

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
    set_tests_properties(${name} PROPERTIES TIMEOUT 1200 SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

sough_tests(proto sough_args sough_wire)
sough_tests(util sough_pool)
sough_tests(clients sough_client)

sough_tests(sim sough_sim)

sough_tests(lod sough_eval sough_pool)
sough_tests(core sough_eval sough_pool)
sough_tests(server sough_server sough_client)

# These run long, to gather statistics or to make millions of edits, over code that other tests put under the sanitizers.
add_custom_target(long_tests)
foreach(name core/contract lod/catch_up lod/contract lod/governor lod/occlusion lod/priorities server/history server/piles
             sim/soft/sway sim/tree/against_rk4)
  string(MAKE_C_IDENTIFIER test_${name} program)
  add_dependencies(long_tests ${program})
  set_tests_properties(${name} PROPERTIES LABELS unsanitized)
  if(SOUGH_SANITIZE)
    set_tests_properties(${name} PROPERTIES DISABLED ON)
    set_target_properties(${program} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endforeach()
# Under the sanitizers it fails only some of the allocations, so it runs both ways.
add_dependencies(long_tests test_core_memory)
# e2e/detail, which also runs without them, tries this example.
add_dependencies(long_tests sough_follow)
set_tests_properties(core/memory PROPERTIES LABELS unsanitized)

sough_tests(load sough_load)
add_test(NAME layout/includes COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR}/layout/upward -P
                                     ${PROJECT_SOURCE_DIR}/cmake/folders.cmake)
set_tests_properties(layout/includes PROPERTIES PASS_REGULAR_EXPRESSION "sim/world may not include lod/tick")
add_subdirectory(shaders)
add_subdirectory(e2e)
add_subdirectory(fuzz)
add_subdirectory(bench)

# Each clients/**/*.test.ts runs in Node. Sanitizers would learn nothing more from the browser's.
add_executable(pose_stream clients/js/pose_stream.c)
set_target_properties(pose_stream PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(pose_stream PRIVATE sough_client)
find_program(NODE node)
set(CHROMIUM $ENV{SOUGH_CHROMIUM})
if(NOT CHROMIUM)
  find_program(CHROMIUM NAMES chromium google-chrome)
endif()
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} clients/js/*.test.ts
     clients/viewer/quality.test.ts clients/viewer/history.test.ts)
if(CHROMIUM AND EXISTS ${PROJECT_SOURCE_DIR}/clients/viewer/dist AND NOT SOUGH_SANITIZE)
  list(APPEND scripts clients/viewer/page.test.ts clients/viewer/tools.test.ts clients/viewer/contract.test.ts)
endif()
if(NOT NODE OR NOT EXISTS ${PROJECT_SOURCE_DIR}/clients/js/dist)
  message(STATUS "Leaving out the JavaScript tests, which need Node, npm ci and npm run build")
  return()
endif()
foreach(script ${scripts})
  string(REPLACE ".test.ts" "" name ${script})
  add_test(NAME ${name} COMMAND ${NODE} node_modules/tsx/dist/cli.mjs tests/${script}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT
                       "SOUGH_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};SOUGH_CHROMIUM=${CHROMIUM}")
  if(name MATCHES "viewer/(page|tools|contract)")
    set_tests_properties(${name} PROPERTIES LABELS unsanitized)
  endif()
endforeach()
