# The SDK as a game links it: sough::sough is shared, sough::static is not, and each shows only sough_* names.

set(sdk_objects $<TARGET_OBJECTS:sough_client> $<TARGET_OBJECTS:sough_wire> $<TARGET_OBJECTS:sough_tls>
                "$<FILTER:$<TARGET_OBJECTS:sough_proto>,EXCLUDE,/memory(_exit)?\\.c>")
set(sdk_needs ${MSGPACK_LIBRARIES} ${ZSTD_LIBRARIES} ${SOUGH_TLS_LIBRARIES} m $<$<PLATFORM_ID:Windows>:ws2_32>)

add_library(sough_shared SHARED ${sdk_objects})
target_link_libraries(sough_shared PRIVATE PkgConfig::MSGPACK PkgConfig::ZSTD PkgConfig::SOUGH_TLS m
                      $<$<PLATFORM_ID:Windows>:ws2_32>)
set_target_properties(sough_shared PROPERTIES EXPORT_NAME sough VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR})

if(WIN32)
  target_compile_definitions(sough_client PRIVATE SOUGH_BUILDING_DLL)
  set_target_properties(sough_shared PROPERTIES PREFIX "")
  add_library(sough_static STATIC ${sdk_objects})
else()
  if(NOT SOUGH_SANITIZE)
    target_link_options(sough_shared PRIVATE LINKER:-z,defs)
  endif()
  # One object, whose inner names are local, so that they cannot clash with a game's.
  add_custom_command(
    OUTPUT sough.o
    COMMAND ${CMAKE_LINKER} -r -o sough.o ${sdk_objects}
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden sough.o
    DEPENDS ${sdk_objects}
    COMMAND_EXPAND_LISTS VERBATIM)
  add_library(sough_static STATIC ${CMAKE_CURRENT_BINARY_DIR}/sough.o)
endif()
target_link_libraries(sough_static INTERFACE ${sdk_needs})
target_link_directories(sough_static INTERFACE
                        "$<BUILD_INTERFACE:${MSGPACK_LIBRARY_DIRS};${ZSTD_LIBRARY_DIRS};${SOUGH_TLS_LIBRARY_DIRS}>")
set_target_properties(sough_static PROPERTIES EXPORT_NAME static)

foreach(library sough_shared sough_static)
  add_dependencies(${library} sough_client)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME sough LINKER_LANGUAGE C
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
                        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/clients/c/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
add_library(sough::sough ALIAS sough_shared)
add_library(sough::static ALIAS sough_static)
