cmake_minimum_required(VERSION 3.22)
project(Orrery VERSION 0.1.0 DESCRIPTION "A task runtime for clusters" LANGUAGES C CXX)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(OrreryOptions)
include(OrreryTargets)

# Each layer links only the layers below it, and so can include only their headers.
foreach(layer core devices models policies mpi api/cxx apps/linalg apps/cli apps/bench)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${layer}/CMakeLists.txt)
    add_subdirectory(${layer})
  endif()
endforeach()

if(BUILD_TESTING AND PROJECT_IS_TOP_LEVEL)
  enable_testing()
  add_subdirectory(tests)
endif()
