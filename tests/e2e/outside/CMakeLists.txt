# A game's project. The tests copy it, with follow.c, to a folder outside the checkout.
cmake_minimum_required(VERSION 3.21)
project(game C)

if(SOUGH_URL)
  include(FetchContent)
  FetchContent_Declare(sough GIT_REPOSITORY ${SOUGH_URL} GIT_TAG main)
  FetchContent_MakeAvailable(sough)
else()
  find_package(sough 0.1 REQUIRED)
endif()

add_executable(game_shared follow.c)
target_link_libraries(game_shared PRIVATE sough::sough)
add_executable(game_static follow.c)
target_link_libraries(game_static PRIVATE sough::static)
