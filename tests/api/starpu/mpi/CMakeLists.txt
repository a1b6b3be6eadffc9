if(NOT MPI_FOUND)
  return()
endif()

orrery_test_program(starpu_mpi_tests
  SOURCES balancer_test.cpp collectives_test.cpp interfaces_test.cpp lifetime_test.cpp messages_test.cpp mixed_test.cpp
    random_test.cpp tasks_test.cpp
  LINK orrery_starpu_mpi4 Orrery::linalg orrery_mpi_test_main)
orrery_test_program(starpu_mpi_1_3_tests SOURCES version_1_3_test.cpp LINK orrery_starpu_mpi3 orrery_mpi_test_main)
orrery_mpi_test(StarpuMpi.Version1.3 RANKS 4 COMMAND starpu_mpi_1_3_tests)
foreach(ranks 1 2 4)
  orrery_mpi_test(StarpuMpi.On${ranks}Ranks RANKS ${ranks} COMMAND starpu_mpi_tests)
endforeach()
orrery_mpi_test(StarpuMpi.WhenTheProgramAsksForOneThread RANKS 3 COMMAND starpu_mpi_tests
  ENVIRONMENT TEST_MPI_THREADS=single)

orrery_test_program(starpu_mistakes SOURCES mistakes.cpp LINK orrery_starpu_mpi4 Orrery::orrery)
function(starpu_mistake name message)
  set(command ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 $<TARGET_FILE:starpu_mistakes> ${name})
  add_test(NAME StarpuMistake.${name} COMMAND ${CMAKE_COMMAND} "-DCOMMAND=${command}" -DFAILS=ON "-DMESSAGE=${message}"
    -P ${PROJECT_SOURCE_DIR}/tests/mpi/expect_message.cmake)
  set_tests_properties(StarpuMistake.${name} PROPERTIES TIMEOUT 180 LABELS mpirun
    ENVIRONMENT "${orrery_mpi_environment};ORRERY_HOME=${PROJECT_BINARY_DIR}/tests/home;ORRERY_CPUS=1;ORRERY_CUDA=0;ORRERY_OPENCL=0;${ARGN}")
endfunction()

set(line "[^ ]*mistakes.cpp:[0-9]+")
starpu_mistake(sender_skips "deadlock: rank 1 .*'add' .${line}. waits for rank 0 to send the handle with tag 10")
starpu_mistake(runner_skips "rank 0 has sent the handle with tag 10 for 'add' .${line}., and rank 1 has not taken it")
starpu_mistake(owner "deadlock: rank 1 .*'add' .${line}. waits for rank 2 to send the handle with tag 10")
starpu_mistake(size "rank 0 disagrees about the handle with tag 10: it has 40 bytes there, for 'add' .${line}., and 44 here")
starpu_mistake(tag "deadlock: .* rank 0 to send the handle with tag 99.*rank 0 has sent the handle with tag 10")
starpu_mistake(message_size "rank 0 disagrees about the message with tag 5: it has 40 bytes there, .* and 44 here")
starpu_mistake(never_sent "deadlock: rank 1 is in starpu_mpi_recv, .* waits for rank 0 to send the message with tag 5")
starpu_mistake(never_received "rank 0 has sent the message with tag 5 for 'starpu_mpi_send', and rank 1 has not taken it")
starpu_mistake(lone_barrier "deadlock: rank 2 is in starpu_mpi_barrier, .* waits for rank 1")
starpu_mistake(no_owner "'add' .${line}. on rank 1 uses a handle with no owner")
starpu_mistake(no_tag "'add' .${line}. on rank 1 must move a handle of rank 0 that has no tag")
starpu_mistake(no_such_rank "there is no rank 3 among 3")
starpu_mistake(poisoned_acquire "'fail' .*on purpose")
starpu_mistake(stale_copy "only its owner, rank 0, may write .* after drop_copies")
starpu_mistake(held_at_the_end "starpu_shutdown would never return: this thread holds data")
starpu_mistake(late "ending the job.*rank 1 .* rank 0 does not answer" ORRERY_STALL_ABORT=3)

orrery_test_program(starpu_unusual_programs SOURCES unusual_programs.cpp LINK orrery_starpu_mpi4)
foreach(name init_past_the_library late_thread one_sided)
  orrery_mpi_test(StarpuMpi.Unusual.${name} RANKS 2 COMMAND starpu_unusual_programs ${name}
    ENVIRONMENT ORRERY_CPUS=1 ORRERY_CUDA=0 ORRERY_OPENCL=0 OMPI_MCA_osc=pt2pt,sm)
endforeach()
