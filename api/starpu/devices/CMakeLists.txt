target_sources(orrery_starpu PRIVATE accelerator.cpp)

if(CUDAToolkit_FOUND)
  target_sources(orrery_starpu PRIVATE cuda_accelerator.cpp cuda_helpers.cpp cuda_libraries.cpp)
else()
  target_sources(orrery_starpu PRIVATE no_cuda.cpp)
endif()

if(OpenCL_FOUND)
  target_sources(orrery_starpu PRIVATE
    opencl_accelerator.cpp
    opencl_binaries.cpp
    opencl_copies.cpp
    opencl_helpers.cpp
    opencl_programs.cpp)
endif()
