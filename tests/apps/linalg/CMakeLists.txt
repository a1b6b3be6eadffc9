add_library(orrery_linalg_reference STATIC reference.cpp)
orrery_warnings(orrery_linalg_reference)
target_compile_options(orrery_linalg_reference PRIVATE -O1)
target_include_directories(orrery_linalg_reference PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(orrery_linalg_reference PUBLIC Orrery::linalg GTest::gmock)

orrery_test(linalg_tests LABEL library
  SOURCES choice_test.cpp cholesky_test.cpp distribution_test.cpp drivers_test.cpp effort_test.cpp gemm_test.cpp
    patterns_test.cpp shapes_test.cpp speeds_test.cpp wrap_test.cpp
  LINK orrery_linalg_internals orrery_linalg_reference orrery_test_support)

add_library(orrery_linalg_trials STATIC dense.cpp trial.cpp)
orrery_warnings(orrery_linalg_trials)
set_source_files_properties(dense.cpp PROPERTIES COMPILE_OPTIONS -O2)
target_include_directories(orrery_linalg_trials PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(orrery_linalg_trials PUBLIC Orrery::linalg GTest::gmock PRIVATE LAPACK::LAPACK)
orrery_test(routine_tests LABEL library SOURCES routine_checks.cpp routines_test.cpp LINK orrery_linalg_trials orrery_test_support)

orrery_test(residual_tests SOURCES mixed_test.cpp residuals_test.cpp LINK orrery_linalg_reference orrery_test_support)

orrery_test(schedule_tests SOURCES schedule_test.cpp several_devices_test.cpp
  LINK Orrery::linalg orrery_test_support orrery_core_internals orrery_devices_internals orrery_policies_internals)

if(TARGET orrery_scalapack_peer)
  orrery_test_program(linalg_mpi_tests
    SOURCES scalapack_test.cpp
    LINK orrery_linalg_reference orrery_mpi_test_main orrery_scalapack_peer)
endif()
foreach(ranks RANGE 1 4)
  set(name Linalg.AgreesWithScalapack/${ranks})
  if(TARGET linalg_mpi_tests)
    orrery_mpi_test(${name} RANKS ${ranks} COMMAND linalg_mpi_tests ENVIRONMENT OPENBLAS_NUM_THREADS=1)
  else()
    orrery_skipped_test(${name} "it needs MPI, ScaLAPACK and ORRERY_BENCHMARKS=ON")
  endif()
endforeach()
