# Build options, and the dependencies that they select.

option(BUILD_TESTING "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(ORRERY_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(ORRERY_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" OFF)
set(ORRERY_WITH_MPI AUTO CACHE STRING "Use MPI: ON, OFF or AUTO")
set(ORRERY_WITH_CUDA AUTO CACHE STRING "Use CUDA: ON, OFF or AUTO")
set(ORRERY_WITH_OPENCL AUTO CACHE STRING "Use OpenCL: ON, OFF or AUTO")
set(ORRERY_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

if(ORRERY_SANITIZE)
  add_compile_options(-fsanitize=${ORRERY_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${ORRERY_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)
pkg_check_modules(openblas REQUIRED IMPORTED_TARGET openblas)
pkg_check_modules(libxxhash REQUIRED IMPORTED_TARGET libxxhash)

# Looks for a package as an ON, OFF or AUTO choice asks.
macro(orrery_find_optional choice)
  if("${choice}" STREQUAL "AUTO")
    find_package(${ARGN})
  elseif(${choice})
    find_package(${ARGN} REQUIRED)
  endif()
endmacro()

set(MPI_CXX_SKIP_MPICXX ON)
orrery_find_optional(${ORRERY_WITH_MPI} MPI COMPONENTS CXX)
orrery_find_optional(${ORRERY_WITH_CUDA} CUDAToolkit)
orrery_find_optional(${ORRERY_WITH_OPENCL} OpenCL)
if(OpenCL_FOUND)
  find_package(CLBlast CONFIG QUIET)
endif()

# A peer for the tests and benchmarks. Debian's CMake package for it is broken.
find_library(ORRERY_SCALAPACK NAMES scalapack-openmpi scalapack)
