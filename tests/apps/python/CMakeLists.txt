set(python_tests Alone Processes OnThreeRanks)
if(NOT ORRERY_PYTHON)
  foreach(name ${python_tests})
    orrery_skipped_test(Python.${name} "ORRERY_PYTHON is off")
  endforeach()
  return()
endif()

set(pytest ${Python_EXECUTABLE} -m pytest -p no:cacheprovider --quiet)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME Python.Alone COMMAND ${pytest} ${here} --ignore=${here}/test_process.py)
add_test(NAME Python.Processes COMMAND ${pytest} ${here}/test_process.py)
set(environment ${orrery_mpi_environment} PYTHONPATH=${PROJECT_BINARY_DIR}/python
  ORRERY_HOME=${PROJECT_BINARY_DIR}/tests/home)
if(MPI_FOUND)
  # After a failure the ranks would make different calls.
  add_test(NAME Python.OnThreeRanks
    COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 ${pytest} ${here} -m ranks --exitfirst)
else()
  orrery_skipped_test(Python.OnThreeRanks "there is no MPI")
  list(APPEND environment TEST_WITHOUT_MPI=1)
endif()
list(TRANSFORM python_tests PREPEND Python.)
set_tests_properties(${python_tests} PROPERTIES TIMEOUT 600 LABELS python ENVIRONMENT "${environment}")
