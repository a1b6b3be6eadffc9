# cluster_test(NAME SCRIPT [options of add_test...]) runs a script of this folder on the command.
function(cluster_test name script)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} $<TARGET_FILE:orrery> ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 400 LABELS cluster SKIP_RETURN_CODE 77
    ENVIRONMENT "BUILT_WITH_OPEN_MPI=$<BOOL:${ORRERY_HAS_OPEN_MPI}>")
endfunction()

cluster_test(JobScripts.WorkWithStandInsForTheSchedulers job_scripts.sh)

# These run only with ctest --build-config full.
cluster_test(Slurm.WarnsRequeuesAndResumesWithinItsGrant slurm.sh CONFIGURATIONS full)
cluster_test(Tcp.CholeskyIsRightBetweenThreeHosts tcp.sh CONFIGURATIONS full)
add_test(NAME Kill.FiftyTimes COMMAND command_tests --gtest_filter=Kill.* CONFIGURATIONS full)
set_tests_properties(Kill.FiftyTimes PROPERTIES TIMEOUT 900 LABELS cluster ENVIRONMENT TEST_SEEDS=50
  SKIP_REGULAR_EXPRESSION "SKIPPED")
