# The reference programs that need an accelerator. They report a skip on a host that lacks it.

starpu_reference_test(cuda_only FILE cuda_only.c SOURCES ${starpu_reference}/cuda_only.c)
if(TARGET reference_cuda_only)
  # It includes "../helper.h".
  target_include_directories(reference_cuda_only PRIVATE devices/interfaces)
endif()

# The program needs every kind of device that StarPU's macros name, so each build of it is shown one.
function(starpu_interfaces_test kind)
  set(name interfaces_${kind})
  starpu_reference_test(${name} FILE test_interfaces.c
    SOURCES devices/interfaces/vector.c devices/interfaces/vector_${kind}.c ${starpu_reference}/test_interfaces.c)
  if(NOT TARGET reference_${name})
    return()
  endif()
  string(TOUPPER ${kind} upper_kind)
  target_include_directories(reference_${name} PRIVATE devices/interfaces)
  target_compile_definitions(reference_${name} PRIVATE THROUGH_${upper_kind})
  # Its exit status says nothing.
  set_tests_properties(StarpuReference.${name} PROPERTIES PASS_REGULAR_EXPRESSION "vector : OK"
    ENVIRONMENT "POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/pocl;${ARGN}")
endfunction()

if(CUDAToolkit_FOUND)
  starpu_interfaces_test(cuda STARPU_NOPENCL=0)
  if(TARGET reference_interfaces_cuda)
    target_link_libraries(reference_interfaces_cuda PRIVATE CUDA::cublas)
  endif()
endif()
if(OpenCL_FOUND)
  starpu_interfaces_test(opencl STARPU_OPENCL_ON_CPUS=1)
endif()
