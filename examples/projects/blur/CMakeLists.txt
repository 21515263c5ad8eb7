cmake_minimum_required(VERSION 3.21)
project(blur CXX)
include(${CMAKE_CURRENT_SOURCE_DIR}/tuned.cmake OPTIONAL)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_library(imaging STATIC src/image.cpp src/filter.cpp)
target_compile_definitions(imaging PRIVATE RADIUS=3)
add_executable(blur src/main.cpp)
target_link_libraries(blur imaging)
