orrery_layer(linalg
  balanced.cpp
  blocks.cpp
  checks/condition.cpp
  checks/residuals.cpp
  checks/sums.cpp
  cholesky.cpp
  choose_distribution.cpp
  descriptor.cpp
  distribution.cpp
  gemm.cpp
  kernels/cpu.cpp
  loans.cpp
  mixed_solve.cpp
  refinement.cpp
  speeds.cpp
  tiled_matrix.cpp
  tuning.cpp
  wrap.cpp)
target_link_libraries(orrery_linalg PUBLIC Orrery::orrery PRIVATE PkgConfig::openblas fmt::fmt ${CMAKE_DL_LIBS})

if(CUDAToolkit_FOUND)
  target_sources(orrery_linalg PRIVATE kernels/cuda.cpp)
  # Kernels register with the CUDA runtime as they load, so that is linked in. It loads the driver only when used.
  target_link_libraries(orrery_linalg PRIVATE CUDA::cudart_static)
else()
  target_sources(orrery_linalg PRIVATE kernels/no_cuda.cpp)
endif()
if(orrery_compiles_cuda)
  orrery_cuda_kernels(liborrery_linalg_kernels CUDA::cudart_static kernels/cuda_own.cu)
  target_include_directories(liborrery_linalg_kernels PRIVATE .)
  target_link_libraries(orrery_linalg PRIVATE liborrery_linalg_kernels)
  target_compile_definitions(orrery_linalg PRIVATE ORRERY_LINALG_NVCC)
endif()

if(CLBlast_FOUND)
  target_sources(orrery_linalg PRIVATE kernels/opencl.cpp)
  target_link_libraries(orrery_linalg PRIVATE clblast OpenCL::OpenCL)
  target_compile_definitions(orrery_linalg PRIVATE ORRERY_LINALG_CLBLAST CL_TARGET_OPENCL_VERSION=120)
endif()

orrery_library(linalg DESCRIPTION "Tiled matrices, Cholesky and GEMM on Orrery" LAYERS linalg)
