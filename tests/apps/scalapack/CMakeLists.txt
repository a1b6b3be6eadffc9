if(NOT TARGET orrery_scalapack OR NOT ORRERY_SCALAPACK)
  orrery_skipped_test(Scalapack.Library "it needs MPI and ScaLAPACK")
  return()
endif()

orrery_test(scalapack_forecast_tests SOURCES forecast_test.cpp LINK orrery_scalapack_common)
target_include_directories(scalapack_forecast_tests PRIVATE ${PROJECT_SOURCE_DIR}/apps/scalapack)

orrery_test_program(scalapack_start_tests SOURCES process_group_test.cpp ${PROJECT_SOURCE_DIR}/apps/scalapack/process_group.cpp
  LINK orrery_scalapack_common orrery_mpi_test_main)
target_include_directories(scalapack_start_tests PRIVATE ${PROJECT_SOURCE_DIR}/apps/scalapack)
orrery_mpi_test(Scalapack.Start RANKS 1 COMMAND scalapack_start_tests)

orrery_test_program(scalapack_tests SOURCES between_calls_test.cpp routines_test.cpp
  LINK ${ORRERY_SCALAPACK} orrery_mpi_test_main ${CMAKE_DL_LIBS})
target_compile_definitions(scalapack_tests PRIVATE ORRERY_SCALAPACK_LIBRARY="$<TARGET_FILE:orrery_scalapack>")
add_dependencies(scalapack_tests orrery_scalapack)
# orrery_scalapack_suite(SUITE RANKS WRONG_COUNTS [VARIABLE=VALUE...])
function(orrery_scalapack_suite suite ranks wrong_counts)
  orrery_mpi_test(Scalapack.${suite}/${ranks} RANKS ${ranks} COMMAND scalapack_tests --gtest_filter=${suite}.*
    ENVIRONMENT OPENBLAS_NUM_THREADS=1 ORRERY_SCALAPACK_MIN_N=0 TEST_MPI_THREADS=single ORRERY_STATS=1 ${ARGN})
  set_tests_properties(Scalapack.${suite}/${ranks} PROPERTIES FAIL_REGULAR_EXPRESSION "${wrong_counts}")
endfunction()
# Passing every call on would give the right results too.
set(some_passed_on "[1-9][0-9]* passed on")
orrery_scalapack_suite(Served 1 ${some_passed_on})
orrery_scalapack_suite(Served 2 ${some_passed_on} ORRERY_HOST_MEMORY=100T)
orrery_scalapack_suite(Served 5 ${some_passed_on})
orrery_scalapack_suite(BetweenCalls 2 ${some_passed_on})
orrery_scalapack_suite(PassedOn 4 "[1-9][0-9]* served")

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

orrery_test_program(scalapack_opening SOURCES opening_program.cpp LINK ${CMAKE_DL_LIBS})
add_dependencies(scalapack_opening orrery orrery_scalapack orrery_scalapack_dlsym)
# A sanitizer's library must come before those that are preloaded.
if(NOT ORRERY_SANITIZE)
  orrery_mpi_test(Scalapack.OpenedByTheProgram RANKS 1
    COMMAND orrery with-scalapack $<TARGET_FILE:scalapack_opening> ${ORRERY_SCALAPACK} ENVIRONMENT ORRERY_SCALAPACK_MIN_N=0)
  set_tests_properties(Scalapack.OpenedByTheProgram PROPERTIES
    PASS_REGULAR_EXPRESSION "pdpotrf +1 +[0-9.]+  served" FAIL_REGULAR_EXPRESSION "non-zero|signal")
endif()

# ScaLAPACK's own testers, from Debian's scalapack-mpi-test.
find_path(ORRERY_SCALAPACK_TESTERS xdllt PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/scalapack/openmpi-tests)
if(NOT ORRERY_SCALAPACK_TESTERS OR NOT ORRERY_HAS_OPEN_MPI)
  orrery_skipped_test(Scalapack.Tester "it needs scalapack-mpi-test and Open MPI")
  return()
endif()

# orrery_scalapack_tester(TESTER STEM...) names the routines of the caller's `type` that the tester must call.
function(orrery_scalapack_tester tester)
  get_filename_component(name ${tester} NAME)
  list(TRANSFORM ARGN PREPEND p${type})
  set(when CONFIGURATIONS full)
  if(name MATCHES "^(xdlu|zpb3tst|xdgsep)$")
    set(when)
  endif()
  add_test(NAME Scalapack.Tester/${name} ${when} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run_tester.sh
    $<TARGET_FILE:orrery> ${ORRERY_SCALAPACK_TESTERS}/${tester} ${ARGN})
  set_tests_properties(Scalapack.Tester/${name} PROPERTIES TIMEOUT 300 LABELS mpirun
    ENVIRONMENT "${orrery_mpi_environment};OPENBLAS_NUM_THREADS=1")
endfunction()

foreach(type s d c z)
  set(level_3 gemm symm syrk syr2k trmm trsm geadd tradd)
  set(mirror sy)
  if(type MATCHES "[cz]")
    list(APPEND level_3 hemm herk her2k)
    set(mirror he)
  endif()
  orrery_scalapack_tester(PBLAS/${type}pb3tst ${level_3})
  orrery_scalapack_tester(x${type}llt potrf potrs)
  orrery_scalapack_tester(x${type}lu getrf getrs)
  orrery_scalapack_tester(x${type}inv getri potri trtri)
  orrery_scalapack_tester(x${type}ls gels)
  orrery_scalapack_tester(x${type}sep ${mirror}evx ${mirror}evd)
  orrery_scalapack_tester(x${type}gsep ${mirror}gvx)
  orrery_scalapack_tester(x${type}${mirror}evr ${mirror}evr)
endforeach()
