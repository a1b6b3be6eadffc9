orrery_test(opencl_choice_tests SOURCES choice_test.cpp
  LINK orrery_test_support orrery_session_internals orrery_devices_internals orrery_core_internals)

if(NOT OpenCL_FOUND)
  return()
endif()

orrery_test(opencl_tests
  SOURCES boxes_test.cpp command_test.cpp device_test.cpp drivers_test.cpp fixture.cpp kernel_test.cpp
    linalg_test.cpp queue_test.cpp
  LINK orrery_test_support Orrery::linalg orrery_devices_internals orrery_core_internals OpenCL::OpenCL
    fmt::fmt nlohmann_json::nlohmann_json)
add_dependencies(opencl_tests orrery)

if(MPI_FOUND)
  list(JOIN orrery_mpi_environment " " variables)
  set(launcher "${variables} ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG}")
endif()
target_compile_definitions(opencl_tests PRIVATE
  CL_TARGET_OPENCL_VERSION=120
  TEST_HAS_CLBLAST=$<BOOL:${CLBlast_FOUND}>
  TEST_HAS_OPENCL=1
  TEST_LAUNCHER="${launcher}"
  TEST_MATRICES="${PROJECT_SOURCE_DIR}/../shared/matrices"
  TEST_ORRERY="$<TARGET_FILE:orrery>"
  TEST_POCL_CACHE="${PROJECT_BINARY_DIR}/tests/pocl")
