cmake_minimum_required(VERSION 3.22)
project(Consumer LANGUAGES CXX)

find_package(Orrery 0.1 REQUIRED)
add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE Orrery::orrery Orrery::mpi Orrery::linalg)
