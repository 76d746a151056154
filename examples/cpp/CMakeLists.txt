# Uses an installed Pathfold. With -DPATHFOLD_GIT=URL it fetches and builds one instead.
cmake_minimum_required(VERSION 3.25)
project(price_ladder CXX)

if(PATHFOLD_GIT)
  include(FetchContent)
  FetchContent_Declare(pathfold GIT_REPOSITORY ${PATHFOLD_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(pathfold)
else()
  find_package(pathfold 0.1 REQUIRED)
endif()

add_executable(price_ladder price_ladder.cpp)
target_link_libraries(price_ladder PRIVATE pathfold::pathfold)
