# A game with no daemon. The tests copy it, with embed.c and a scene, to a folder outside the checkout.
cmake_minimum_required(VERSION 3.21)
project(game C)

if(SOUGH_URL)
  set(SOUGH_COMMAND ON CACHE BOOL "") # to bake the scene; the game itself links none of it
  include(FetchContent)
  FetchContent_Declare(sough GIT_REPOSITORY ${SOUGH_URL} GIT_TAG main)
  FetchContent_MakeAvailable(sough)
else()
  find_package(sough 0.1 REQUIRED)
endif()

add_custom_command(OUTPUT forest.sough DEPENDS scene.yaml
                   COMMAND sough::command bake-scene ${CMAKE_CURRENT_SOURCE_DIR}/scene.yaml --out forest.sough)
add_custom_target(scene ALL DEPENDS forest.sough)

add_executable(game_shared embed.c)
target_link_libraries(game_shared PRIVATE sough::sough sough::core)
add_executable(game_static embed.c)
target_link_libraries(game_static PRIVATE sough::static sough::core_static)
