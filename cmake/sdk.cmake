# The libraries as a game links them. sough::sough is the SDK, and sough::core simulates a forest beside it.
# sough::static and sough::core_static are the same but not shared. Each shows only sough_* names.

# sough_library(FILE SHARED target name STATIC target name PARTS target.. [OBJECTS file..] PACKAGES prefix.. NEEDS library..)
function(sough_library file)
  cmake_parse_arguments(LIB "" "" "SHARED;STATIC;PARTS;OBJECTS;PACKAGES;NEEDS" ${ARGN})
  list(POP_FRONT LIB_SHARED shared)
  list(POP_FRONT LIB_STATIC static)
  list(TRANSFORM LIB_PARTS REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  list(APPEND objects ${LIB_OBJECTS})

  add_library(${shared} SHARED ${objects})
  set_target_properties(${shared} PROPERTIES EXPORT_NAME ${LIB_SHARED} VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR})
  if(WIN32)
    set_target_properties(${shared} PROPERTIES PREFIX "")
    target_link_options(${shared} PRIVATE -static-libgcc)
    add_library(${static} STATIC ${objects})
  else()
    if(NOT SOUGH_SANITIZE)
      target_link_options(${shared} PRIVATE LINKER:-z,defs)
    endif()
    # One object, whose inner names are local, so that they cannot clash with a game's.
    add_custom_command(
      OUTPUT ${file}.o
      COMMAND ${CMAKE_LINKER} -r -o ${file}.o ${objects}
      COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${file}.o
      DEPENDS ${objects}
      COMMAND_EXPAND_LISTS VERBATIM)
    add_library(${static} STATIC ${CMAKE_CURRENT_BINARY_DIR}/${file}.o)
  endif()
  set_target_properties(${static} PROPERTIES EXPORT_NAME ${LIB_STATIC})

  foreach(package ${LIB_PACKAGES})
    target_link_libraries(${shared} PRIVATE PkgConfig::${package})
    target_link_libraries(${static} INTERFACE ${${package}_LIBRARIES})
    target_link_directories(${static} INTERFACE "$<BUILD_INTERFACE:${${package}_LIBRARY_DIRS}>")
  endforeach()
  target_link_libraries(${shared} PRIVATE ${LIB_NEEDS})
  target_link_libraries(${static} INTERFACE ${LIB_NEEDS})
  foreach(library ${shared} ${static})
    add_dependencies(${library} ${LIB_PARTS})
    set_target_properties(${library} PROPERTIES OUTPUT_NAME ${file} LINKER_LANGUAGE C
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
                          ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
    target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/clients/c/include>
                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  endforeach()
  add_library(sough::${LIB_SHARED} ALIAS ${shared})
  add_library(sough::${LIB_STATIC} ALIAS ${static})
endfunction()

if(WIN32)
  target_compile_definitions(sough_client PRIVATE SOUGH_BUILDING_DLL)
  target_compile_definitions(sough_embed PRIVATE SOUGH_BUILDING_DLL)
endif()

sough_library(sough SHARED sough_shared sough STATIC sough_static static
              PARTS sough_client sough_wire sough_tls
              OBJECTS "$<FILTER:$<TARGET_OBJECTS:sough_proto>,EXCLUDE,/memory(_exit)?\\.c>"
              PACKAGES MSGPACK ZSTD SOUGH_TLS NEEDS m $<$<PLATFORM_ID:Windows>:ws2_32>)

add_library(sough_no_exit OBJECT proto/base/memory_exit.c)
target_include_directories(sough_no_exit PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(sough_no_exit PRIVATE SOUGH_IN_CORE)
get_property(kernels TARGET sough_physics PROPERTY KERNELS)
get_property(soft_libraries TARGET sough_physics PROPERTY SOFT_LIBRARIES)
set(core_parts sough_embed sough_lod sough_rules sough_physics ${kernels} sough_no_exit)
sough_library(sough_core SHARED sough_core_shared core STATIC sough_core_static core_static
              PARTS ${core_parts} sough_wire
              OBJECTS "$<FILTER:$<TARGET_OBJECTS:sough_proto>,EXCLUDE,/memory_exit\\.c>"
              PACKAGES MSGPACK ZSTD NEEDS ${soft_libraries} m)

# A game that only streams compiles no solver.
if(NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(${core_parts} sough_core_shared sough_core_static PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
