# Each fuzz_NAME.c is a libFuzzer target. Any other build gives it a main() that replays corpus/NAME as a test.
add_library(sough_fuzz_support OBJECT target.c)
target_include_directories(sough_fuzz_support PUBLIC ${PROJECT_SOURCE_DIR})
if(SOUGH_FUZZ)
  target_link_options(sough_fuzz_support PUBLIC -fsanitize=fuzzer)
else()
  target_sources(sough_fuzz_support PRIVATE replay.c)
endif()

# sough_fuzz(PART NAME..): targets that need that part.
function(sough_fuzz part)
  foreach(name ${ARGN})
    add_executable(fuzz_${name} fuzz_${name}.c)
    set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(fuzz_${name} PRIVATE sough_fuzz_support ${part})
    file(GLOB inputs CONFIGURE_DEPENDS corpus/${name}/*)
    add_test(NAME fuzz/${name} COMMAND fuzz_${name} ${inputs} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endforeach()
endfunction()

sough_fuzz(sough_sim lsystem scene table grid mesh tets)
sough_fuzz(sough_eval baked local)
sough_fuzz(sough_client stream compact models)
sough_fuzz(sough_server request http tokens)
