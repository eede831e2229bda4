# Sanitized timings mean nothing, and MuJoCo's headers do not compile under GCC's AddressSanitizer.
if(SOUGH_SANITIZE)
  return()
endif()

# ./dev bench installs MuJoCo under .cache. Only this benchmark needs either peer.
set(mujoco_home ${PROJECT_SOURCE_DIR}/.cache/mujoco)
find_library(MUJOCO_LIBRARY mujoco HINTS ${mujoco_home}/lib)
find_path(MUJOCO_HEADERS mujoco/mujoco.h HINTS ${mujoco_home}/include)
find_library(BULLET_DYNAMICS BulletDynamics)
if(NOT BULLET_DYNAMICS AND NOT (MUJOCO_LIBRARY AND MUJOCO_HEADERS))
  return()
endif()

add_executable(sough_bench_peers EXCLUDE_FROM_ALL main.c trace.c forces.c)
target_link_libraries(sough_bench_peers PRIVATE sough_args sough_sim)
add_dependencies(sough_bench sough_bench_peers)

if(MUJOCO_LIBRARY AND MUJOCO_HEADERS)
  target_sources(sough_bench_peers PRIVATE mujoco.c)
  target_compile_definitions(sough_bench_peers PRIVATE SOUGH_WITH_MUJOCO)
  target_include_directories(sough_bench_peers SYSTEM PRIVATE ${MUJOCO_HEADERS})
  target_link_libraries(sough_bench_peers PRIVATE ${MUJOCO_LIBRARY})
  # conda-forge's build needs the newer C++ library that lies beside it.
  cmake_path(GET MUJOCO_LIBRARY PARENT_PATH mujoco_folder)
  target_link_directories(sough_bench_peers PRIVATE ${mujoco_folder})
endif()

if(BULLET_DYNAMICS)
  enable_language(CXX)
  pkg_check_modules(BULLET REQUIRED IMPORTED_TARGET bullet)
  add_library(sough_bullet STATIC EXCLUDE_FROM_ALL bullet.cpp)
  # In place of the project's, some of which are for C alone.
  set_target_properties(sough_bullet PROPERTIES COMPILE_OPTIONS "-O2;-Wall;-Wextra")
  target_include_directories(sough_bullet PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(sough_bullet PRIVATE PkgConfig::BULLET)
  target_compile_definitions(sough_bench_peers PRIVATE SOUGH_WITH_BULLET)
  target_link_libraries(sough_bench_peers PRIVATE sough_bullet)
endif()

find_library(BULLET_SOFT_BODY BulletSoftBody)
if(BULLET_DYNAMICS AND BULLET_SOFT_BODY)
  target_sources(sough_bullet PRIVATE bullet_soft.cpp)
  add_executable(sough_bench_soft_peer EXCLUDE_FROM_ALL soft_main.c)
  target_link_libraries(sough_bench_soft_peer PRIVATE sough_sim sough_bullet)
  add_dependencies(sough_bench sough_bench_soft_peer)
endif()
