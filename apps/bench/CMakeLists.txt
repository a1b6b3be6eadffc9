if(NOT ORRERY_BENCHMARKS)
  return()
endif()

# What scripts/bench runs.
add_custom_target(benchmarks)
add_dependencies(benchmarks orrery)

function(orrery_benchmark name source)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  orrery_warnings(${name})
  add_dependencies(benchmarks ${name})
  target_link_libraries(${name} PRIVATE ${ARGN})
  # For the test matrices alone, which need no library.
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/apps/linalg/include)
endfunction()

orrery_benchmark(bench_overhead overhead_orrery.cpp Orrery::orrery)
orrery_benchmark(bench_growth growth.cpp Orrery::orrery)
orrery_benchmark(bench_placement placement.cpp Orrery::mpi)
orrery_benchmark(bench_inverse inverse.cpp Orrery::linalg Orrery::mpi fmt::fmt-header-only)
orrery_benchmark(bench_stealing stealing.cpp Orrery::mpi)
add_library(bench_fibonacci STATIC EXCLUDE_FROM_ALL plain_fibonacci.cpp)
orrery_benchmark(bench_recursion recursion_orrery.cpp Orrery::orrery bench_fibonacci)
add_dependencies(benchmarks example_drift)
if(MPI_FOUND)
  orrery_benchmark(bench_overhead_ranks overhead_orrery_mpi.cpp Orrery::mpi MPI::MPI_CXX)
  orrery_benchmark(bench_loops_mpi loops_mpi.cpp Orrery::mpi MPI::MPI_CXX fmt::fmt-header-only)
endif()
if(orrery_compiles_cuda)
  orrery_cuda_kernels(bench_loop_kernels CUDA::cudart loop_kernels.cu)
  orrery_benchmark(bench_loops_cuda loops_cuda.cpp Orrery::orrery bench_loop_kernels CUDA::cudart fmt::fmt-header-only)
endif()

# The peers, each built only where it is installed.

orrery_benchmark(bench_lapack lapack.cpp PkgConfig::openblas fmt::fmt-header-only)

find_package(OpenMP COMPONENTS CXX)
find_program(ORRERY_CLANG clang++)
foreach(name overhead recursion)
  if(OpenMP_CXX_FOUND AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    orrery_benchmark(bench_${name}_gcc_openmp ${name}_openmp.cpp OpenMP::OpenMP_CXX bench_fibonacci)
  endif()
  # LLVM's runtime is at its best only with code from its own compiler.
  if(ORRERY_CLANG)
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/${name}_openmp.cpp)
    set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/bench_${name}_llvm_openmp)
    add_custom_command(OUTPUT ${program}
      COMMAND ${ORRERY_CLANG} -std=c++17 -O3 -fopenmp=libomp ${source} $<TARGET_FILE:bench_fibonacci> -o ${program}
      DEPENDS ${source} ${name}.hpp timing.hpp bench_fibonacci)
    add_custom_target(llvm_openmp_${name} DEPENDS ${program})
    add_dependencies(benchmarks llvm_openmp_${name})
  endif()
endforeach()

if(MPI_FOUND AND ORRERY_SCALAPACK)
  add_library(orrery_scalapack_peer INTERFACE)
  target_include_directories(orrery_scalapack_peer INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
  # OpenBLAS comes first, so that ScaLAPACK's calls resolve to the BLAS that Orrery uses.
  target_link_libraries(orrery_scalapack_peer INTERFACE PkgConfig::openblas ${ORRERY_SCALAPACK} MPI::MPI_CXX)
  orrery_benchmark(bench_scalapack scalapack.cpp orrery_scalapack_peer fmt::fmt-header-only)
  orrery_benchmark(bench_routines routines.cpp orrery_scalapack_peer fmt::fmt-header-only ${CMAKE_DL_LIBS})
  # It finds the routines by name, so the linker must keep a BLAS that it does not call itself.
  target_link_options(bench_routines PRIVATE LINKER:--no-as-needed)
  set_target_properties(bench_routines PROPERTIES ENABLE_EXPORTS ON)
  add_dependencies(benchmarks orrery_scalapack)
endif()

if(MPI_FOUND)
  orrery_benchmark(bench_overhead_plain_mpi overhead_plain_mpi.cpp MPI::MPI_CXX)
  function(starpu_benchmark name library)
    orrery_benchmark(${name} "starpu_main.cpp;starpu_work.c" PkgConfig::openblas ${library} MPI::MPI_CXX m)
    target_include_directories(${name} PRIVATE ${MPI_CXX_INCLUDE_DIRS})
    target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
  endfunction()
  starpu_benchmark(bench_starpu_orrery orrery_starpu_mpi4)
  pkg_check_modules(starpu_peer QUIET IMPORTED_TARGET starpumpi-1.3)
  if(starpu_peer_FOUND)
    starpu_benchmark(bench_starpu_peer PkgConfig::starpu_peer)
  endif()
endif()

if(CUDAToolkit_FOUND)
  orrery_benchmark(bench_cuda cuda.cpp CUDA::cudart CUDA::cublas CUDA::cusolver fmt::fmt-header-only)
endif()
