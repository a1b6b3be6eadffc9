if(NOT BUILD_TESTING AND NOT ORRERY_BENCHMARKS)
  return()
endif()

foreach(name conjugate_gradient heat particles policy scale)
  add_executable(example_${name} ${name}.cpp)
  orrery_warnings(example_${name})
  target_link_libraries(example_${name} PRIVATE Orrery::orrery Orrery::mpi fmt::fmt)
endforeach()
target_link_libraries(example_conjugate_gradient PRIVATE orrery_io)

if(orrery_compiles_cuda)
  orrery_cuda_kernels(example_scale_cuda CUDA::cudart scale_cuda.cu)
  # CMake before 3.25.2 does not know C++20 for CUDA, so it must not see the libraries' requirement.
  target_compile_options(example_scale_cuda PRIVATE -std=c++20)
  target_include_directories(example_scale_cuda PRIVATE $<TARGET_PROPERTY:example_scale,INCLUDE_DIRECTORIES>)
  target_link_libraries(example_scale PRIVATE example_scale_cuda)
  target_compile_definitions(example_scale PRIVATE HAS_CUDA_KERNEL)
endif()
