orrery_test(cluster_tests LABEL concurrency
  SOURCES disagreement_test.cpp distribution_test.cpp placement_test.cpp
  LINK orrery_test_support orrery_core_internals orrery_devices_internals)

if(MPI_FOUND)
  orrery_test_program(mpi_tests SOURCES real_mpi_test.cpp
    LINK orrery_mpi_test_main orrery_test_support orrery_mpi_internals)
  foreach(ranks 1 2 3 4)
    orrery_mpi_test(Mpi.On${ranks}Ranks RANKS ${ranks} COMMAND mpi_tests)
  endforeach()
  foreach(level single serialized)
    orrery_mpi_test(Mpi.AtThreadLevel.${level} RANKS 3 COMMAND mpi_tests ENVIRONMENT TEST_MPI_THREADS=${level})
  endforeach()
endif()
