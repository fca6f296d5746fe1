cmake_minimum_required(VERSION 3.23)
project(example LANGUAGES CXX)

find_package(tomodesk 0.1 REQUIRED)
add_executable(example main.cpp)
target_link_libraries(example PRIVATE tomodesk::tomodesk)
