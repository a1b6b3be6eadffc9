orrery_layer(linalg
  arrays.cpp
  balanced.cpp
  blas_tasks.cpp
  blocks.cpp
  call.cpp
  checks/factorisations.cpp
  checks/residuals.cpp
  checks/sums.cpp
  cholesky.cpp
  choose_distribution.cpp
  condition.cpp
  conversion.cpp
  cuts.cpp
  descriptor.cpp
  distribution.cpp
  eigen.cpp
  entrywise.cpp
  equilibration.cpp
  interchanges.cpp
  kernels/blas_library.cpp
  kernels/cpu.cpp
  kernels/operations.cpp
  loans.cpp
  lu.cpp
  measures.cpp
  mixed_solve.cpp
  products.cpp
  qr.cpp
  reduction_tree.cpp
  refinement.cpp
  speeds.cpp
  tiled_matrix.cpp
  tiled_view.cpp
  triangular.cpp
  tuning.cpp
  warm_up.cpp
  wrap.cpp)
target_link_libraries(orrery_linalg PUBLIC Orrery::orrery PRIVATE LAPACK::LAPACK BLAS::BLAS fmt::fmt ${CMAKE_DL_LIBS})

# The loops over entries are optimised fully. The rest only submits tasks or calls BLAS, in four types, and would
# take minutes to compile.
set(loops_over_entries checks/sums.cpp equilibration.cpp kernels/cpu.cpp measures.cpp)
set_source_files_properties(${loops_over_entries} PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O2>)
target_compile_options(orrery_linalg PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
set_target_properties(orrery_linalg PROPERTIES UNITY_BUILD_BATCH_SIZE 10)

if(CUDAToolkit_FOUND)
  target_sources(orrery_linalg PRIVATE kernels/cuda.cpp kernels/cuda_libraries.cpp)
  # Kernels register with the CUDA runtime as they load, so that is linked in. It loads the driver only when used.
  target_link_libraries(orrery_linalg PRIVATE CUDA::cudart_static)
else()
  target_sources(orrery_linalg PRIVATE kernels/no_cuda.cpp)
endif()
if(orrery_compiles_cuda)
  orrery_cuda_kernels(liborrery_linalg_kernels CUDA::cudart_static kernels/cuda_own.cu)
  target_include_directories(liborrery_linalg_kernels PRIVATE . include ${PROJECT_SOURCE_DIR}/api/cxx/include)
  target_link_libraries(orrery_linalg PRIVATE liborrery_linalg_kernels)
  target_compile_definitions(orrery_linalg PRIVATE ORRERY_LINALG_NVCC)
endif()

if(CLBlast_FOUND)
  target_sources(orrery_linalg PRIVATE kernels/opencl.cpp)
  target_link_libraries(orrery_linalg PRIVATE clblast OpenCL::OpenCL)
  target_compile_definitions(orrery_linalg PRIVATE ORRERY_LINALG_CLBLAST CL_TARGET_OPENCL_VERSION=120)
endif()

orrery_library(linalg DESCRIPTION "Dense linear algebra on Orrery" LAYERS linalg)
