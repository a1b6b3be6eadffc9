orrery_layer(devices
  backends/backends.cpp
  blas/buffers.cpp
  blas/linker.cpp
  blas/openblas.cpp
  blas/threads.cpp
  cpu/openmp_binding.cpp
  cpu/probe.cpp
  cpu/topology.cpp
  sharing.cpp
  simulated/simulated_device.cpp
  status_words.cpp)
orrery_builds_on(orrery_devices core)
target_link_libraries(orrery_devices PRIVATE liborrery_limits PkgConfig::hwloc fmt::fmt ${CMAKE_DL_LIBS})

if(CUDAToolkit_FOUND)
  target_sources(orrery_devices PRIVATE cuda/box_copier.cpp cuda/cuda_device.cpp cuda/discovery.cpp cuda/graph.cpp
    cuda/stream.cpp)
  target_include_directories(orrery_devices SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
else()
  target_sources(orrery_devices PRIVATE cuda/absent.cpp)
endif()

if(orrery_compiles_cuda)
  set(kernel ${CMAKE_CURRENT_SOURCE_DIR}/cuda/box_kernel)
  if(CMAKE_CUDA_HOST_COMPILER)
    set(host_compiler -ccbin ${CMAKE_CUDA_HOST_COMPILER})
  endif()
  add_custom_command(OUTPUT box_kernel.c
    COMMAND ${CMAKE_CUDA_COMPILER} ${host_compiler} -std=c++17 -fatbin -arch=${ORRERY_CUDA_ARCHITECTURE} ${kernel}.cu -o box_kernel.fatbin
    COMMAND ${CMAKE_COMMAND} -DNAME=orrery_box_kernel -DINPUT=box_kernel.fatbin -DOUTPUT=box_kernel.c
      -P ${PROJECT_SOURCE_DIR}/cmake/embed_binary.cmake
    DEPENDS ${kernel}.cu ${kernel}.hpp)
  target_sources(orrery_devices PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/box_kernel.c)
endif()

if(OpenCL_FOUND)
  target_sources(orrery_devices PRIVATE
    opencl/buffers.cpp
    opencl/calls.cpp
    opencl/discovery.cpp
    opencl/drivers.cpp
    opencl/launch.cpp
    opencl/opencl_device.cpp
    opencl/probe.cpp
    opencl/programs.cpp
    opencl/queue.cpp
    opencl/strided_copies.cpp)
  target_link_libraries(orrery_devices PRIVATE OpenCL::OpenCL)
  target_compile_definitions(orrery_devices PRIVATE CL_TARGET_OPENCL_VERSION=120)
else()
  target_sources(orrery_devices PRIVATE opencl/absent.cpp)
endif()
