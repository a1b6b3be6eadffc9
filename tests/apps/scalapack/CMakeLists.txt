if(NOT TARGET orrery_scalapack OR NOT ORRERY_SCALAPACK)
  orrery_skipped_test(Scalapack.Library "it needs MPI and ScaLAPACK")
  return()
endif()

orrery_test_program(scalapack_tests SOURCES routines_test.cpp
  LINK orrery_scalapack ${ORRERY_SCALAPACK} orrery_mpi_test_main ${CMAKE_DL_LIBS})
foreach(ranks 1 2 4 5)
  orrery_mpi_test(Scalapack.LinkedFirst/${ranks} RANKS ${ranks} COMMAND scalapack_tests
    ENVIRONMENT OPENBLAS_NUM_THREADS=1 ORRERY_SCALAPACK_MIN_N=0 TEST_MPI_THREADS=single ORRERY_STATS=1)
endforeach()
set_property(TEST Scalapack.LinkedFirst/2 APPEND PROPERTY ENVIRONMENT ORRERY_HOST_MEMORY=100T)
# Passing every call on would give the right results too.
set_tests_properties(Scalapack.LinkedFirst/1 Scalapack.LinkedFirst/2 Scalapack.LinkedFirst/4 PROPERTIES
  PASS_REGULAR_EXPRESSION "rank 0: pdpotrf: 5 served, 7 passed on.*rank 0: pdgemm: 6 served, 0 passed on"
  FAIL_REGULAR_EXPRESSION "FAILED|signal")

orrery_test_program(scalapack_plain SOURCES program.cpp LINK ${ORRERY_SCALAPACK} MPI::MPI_CXX ${CMAKE_DL_LIBS})
orrery_test_program(scalapack_linked SOURCES program.cpp LINK orrery_scalapack ${ORRERY_SCALAPACK} MPI::MPI_CXX ${CMAKE_DL_LIBS})
set_target_properties(scalapack_linked PROPERTIES ENABLE_EXPORTS ON)
set(cases ServedBesideTrapsAndAnotherCblas SmallCallsWithTheLibraryOnOneRank LargeCallsWhosePeerNeverComes LateRank
  FailedStart FullSpillFolder ControlGroup)
# A sanitizer cannot work within a limit on address space.
if(NOT ORRERY_SANITIZE)
  list(APPEND cases AddressLimit)
endif()
foreach(case ${cases})
  add_test(NAME Scalapack.DoesNoHarm/${case} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/does_no_harm.sh ${case}
    $<TARGET_FILE:scalapack_linked> $<TARGET_FILE:scalapack_plain> $<TARGET_FILE:orrery_scalapack>)
  set_tests_properties(Scalapack.DoesNoHarm/${case} PROPERTIES TIMEOUT 120 LABELS mpirun ENVIRONMENT "${orrery_mpi_environment}")
endforeach()

# orrery_scalapack_default(NAME CORES_A_RANK COUNTS) factors the smallest matrix that is served by default.
function(orrery_scalapack_default name cores counts)
  orrery_mpi_test(Scalapack.${name} RANKS 2 COMMAND bench_scalapack cholesky 8192 128 1 2 1
    ENVIRONMENT LD_PRELOAD=$<TARGET_FILE:orrery_scalapack> OPENBLAS_NUM_THREADS=1 ORRERY_STATS=1
      ORRERY_CPUS=${cores} ORRERY_CUDA=0 ORRERY_OPENCL=0)
  set_tests_properties(Scalapack.${name} PROPERTIES PASS_REGULAR_EXPRESSION "pdpotrf: ${counts}")
endfunction()
if(TARGET bench_scalapack)
  set_target_properties(bench_scalapack PROPERTIES EXCLUDE_FROM_ALL OFF)
  orrery_scalapack_default(TwoCoresFactorAsBefore 1 "0 served, 1 passed on")
  orrery_scalapack_default(FourCoresAreServed 2 "1 served, 0 passed on")
endif()

# ScaLAPACK's own testers, from Debian's scalapack-mpi-test.
find_path(ORRERY_SCALAPACK_TESTERS xdllt PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/scalapack/openmpi-tests)
function(orrery_scalapack_tester name tester counts)
  if(NOT ORRERY_SCALAPACK_TESTERS OR NOT ORRERY_HAS_OPEN_MPI)
    orrery_skipped_test(Scalapack.${name} "it needs scalapack-mpi-test and Open MPI")
    return()
  endif()
  add_test(NAME Scalapack.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run_tester.sh
    $<TARGET_FILE:orrery_scalapack> ${ORRERY_SCALAPACK_TESTERS}/${tester} "${counts}")
  set_tests_properties(Scalapack.${name} PROPERTIES TIMEOUT 180 LABELS mpirun
    ENVIRONMENT "${orrery_mpi_environment};OPENBLAS_NUM_THREADS=1;${ARGN}")
endfunction()

set(all ORRERY_SCALAPACK_MIN_N=0)
orrery_scalapack_tester(Xdllt xdllt "pdpotrf: [1-9][0-9]* served, 0 passed on" ${all})
orrery_scalapack_tester(Xsllt xsllt "pspotrf: [1-9][0-9]* served, 0 passed on" ${all})
# These also try invalid calls.
orrery_scalapack_tester(Dpb3tst PBLAS/dpb3tst "pdgemm: 16 served" ${all})
orrery_scalapack_tester(Spb3tst PBLAS/spb3tst "psgemm: 16 served" ${all})
orrery_scalapack_tester(SmallCallsArePassedOn xdllt "pdpotrf: 0 served, [1-9][0-9]* passed on")
