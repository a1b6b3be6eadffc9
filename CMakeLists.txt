cmake_minimum_required(VERSION 3.22)
project(Orrery VERSION 0.2.0 DESCRIPTION "A task runtime for clusters" LANGUAGES C CXX)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(OrreryOptions)
include(OrreryTargets)

# Each layer links only the layers below it, and so can include only their headers.
add_subdirectory(core)
add_subdirectory(devices)
add_subdirectory(models)
add_subdirectory(policies)
add_subdirectory(mpi)
add_subdirectory(api/cxx)
add_subdirectory(api/starpu)
add_subdirectory(apps/linalg)
add_subdirectory(apps/checkpoint)
add_subdirectory(apps/scalapack)
add_subdirectory(apps/cli)
add_subdirectory(apps/bench)
add_subdirectory(apps/examples)

include(OrreryPackage)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
