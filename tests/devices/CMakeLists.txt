orrery_test(devices_tests
  SOURCES control_group_test.cpp sharing_test.cpp simulated_device_test.cpp topology_test.cpp
  LINK orrery_core_internals orrery_devices_internals liborrery_limits)
add_subdirectory(blas)

# The tests that run CUDA kernels skip themselves on a host with no GPU.
if(orrery_compiles_cuda)
  orrery_cuda_kernels(cuda_test_kernels CUDA::cudart cuda_kernels.cu)
  # CMake before 3.25.2 does not know C++20 for CUDA, so it must not see the libraries' requirement.
  target_compile_options(cuda_test_kernels PRIVATE -std=c++20)
  target_include_directories(cuda_test_kernels PRIVATE $<TARGET_PROPERTY:orrery_test_support,INCLUDE_DIRECTORIES>)
else()
  add_library(cuda_test_kernels STATIC no_cuda_kernels.cpp)
  target_link_libraries(cuda_test_kernels PRIVATE orrery_test_support)
endif()

orrery_test(cuda_tests SOURCES cuda_test.cpp LINK cuda_test_kernels orrery_test_support)
orrery_builds_on(cuda_tests core devices models policies cluster session)

orrery_test(route_tests SOURCES route_test.cpp opencl/fixture.cpp
  LINK cuda_test_kernels orrery_test_support orrery_devices_internals orrery_core_internals)
target_compile_definitions(route_tests PRIVATE
  TEST_HAS_OPENCL=$<BOOL:${OpenCL_FOUND}> TEST_POCL_CACHE="${PROJECT_BINARY_DIR}/tests/pocl")

# It stands in for the CUDA runtime and the driver under their own names, and so needs no GPU.
if(CUDAToolkit_FOUND)
  orrery_test(several_gpus_tests SOURCES several_gpus_test.cpp LINK Orrery::orrery absent_driver)
  set_target_properties(several_gpus_tests PROPERTIES ENABLE_EXPORTS ON)
  target_include_directories(several_gpus_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_options(several_gpus_tests PRIVATE LINKER:--no-as-needed LINKER:-soname,libcudart.so.${CUDAToolkit_VERSION_MAJOR})
  file(CONFIGURE OUTPUT absent_driver.c CONTENT "int absent_driver;")
  add_library(absent_driver SHARED ${CMAKE_CURRENT_BINARY_DIR}/absent_driver.c)
  set_target_properties(absent_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/absent_driver)
endif()

find_package(OpenMP QUIET COMPONENTS CXX)
if(OpenMP_CXX_FOUND AND NOT ORRERY_SANITIZE)
  orrery_test_program(openmp_binding SOURCES openmp_binding.cpp LINK Orrery::orrery OpenMP::OpenMP_CXX)
  foreach(setting OMP_PROC_BIND=true OMP_PLACES=threads "OMP_PLACES=cores(1)")
    string(MAKE_C_IDENTIFIER ${setting} name)
    add_test(NAME OpenMpBinding.${name} COMMAND openmp_binding ${setting})
    set_tests_properties(OpenMpBinding.${name} PROPERTIES TIMEOUT 60 LABELS functional SKIP_RETURN_CODE 77
      ENVIRONMENT ORRERY_HOME=${PROJECT_BINARY_DIR}/tests/home)
  endforeach()
endif()
