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
  target_sources(orrery_devices PRIVATE cuda/cuda_device.cpp cuda/discovery.cpp cuda/stream.cpp)
  target_include_directories(orrery_devices SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
else()
  target_sources(orrery_devices PRIVATE cuda/absent.cpp)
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
    opencl/queue.cpp)
  target_link_libraries(orrery_devices PRIVATE OpenCL::OpenCL)
  target_compile_definitions(orrery_devices PRIVATE CL_TARGET_OPENCL_VERSION=120)
else()
  target_sources(orrery_devices PRIVATE opencl/absent.cpp)
endif()
