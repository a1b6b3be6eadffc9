orrery_test(cluster_tests LABEL concurrency
  SOURCES all_reduce_test.cpp bounds_test.cpp disagreement_test.cpp distribution_test.cpp broadcast_tree_test.cpp placement_test.cpp
    rebalance_test.cpp shared_memory_test.cpp stall_test.cpp stealing_test.cpp
  LINK orrery_test_support orrery_cluster_internals orrery_core_internals orrery_devices_internals)

orrery_test(protocol_tests SOURCES host_rings_test.cpp protocol_test.cpp LINK orrery_cluster_internals orrery_core_internals)

if(NOT MPI_FOUND)
  return()
endif()

orrery_test_program(mpi_tests SOURCES real_mpi_test.cpp
  LINK orrery_mpi_test_main orrery_test_support orrery_mpi_internals orrery_core_internals)
foreach(ranks 1 2 3 4)
  orrery_mpi_test(Mpi.On${ranks}Ranks RANKS ${ranks} COMMAND mpi_tests)
endforeach()
foreach(level single funneled serialized)
  orrery_mpi_test(Mpi.AtThreadLevel.${level} RANKS 3 COMMAND mpi_tests ENVIRONMENT TEST_MPI_THREADS=${level})
endforeach()

orrery_test_program(limits_tests SOURCES limits_test.cpp LINK orrery_mpi_test_main Orrery::orrery)
foreach(name APayload AHundredThousandHandles ARankReads APendingSmallTask AMillionHaloSteps AnIdleRuntime)
  orrery_mpi_test(Limits.${name} RANKS 2 COMMAND limits_tests --gtest_filter=Limits.${name}*)
  set_tests_properties(Limits.${name} PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED")
endforeach()

orrery_test_program(device_buffer_tests SOURCES device_buffers_test.cpp LINK orrery_mpi_test_main Orrery::linalg)
orrery_mpi_test(Mpi.DeviceBuffers RANKS 2 COMMAND device_buffer_tests )
set_tests_properties(Mpi.DeviceBuffers PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED")

orrery_test_program(mistakes SOURCES mistakes.cpp LINK Orrery::mpi)
function(orrery_mistake name fails message)
  set(command ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 $<TARGET_FILE:mistakes> ${name})
  add_test(NAME Mistake.${name} COMMAND ${CMAKE_COMMAND} "-DCOMMAND=${command}" -DFAILS=${fails} "-DMESSAGE=${message}"
    -P ${CMAKE_CURRENT_SOURCE_DIR}/expect_message.cmake)
  set_tests_properties(Mistake.${name} PROPERTIES TIMEOUT 180 LABELS mpirun
    ENVIRONMENT "${orrery_mpi_environment};ORRERY_HOME=${PROJECT_BINARY_DIR}/tests/home;${ARGN}")
endfunction()

set(line "mistakes.cpp:[0-9]+")
orrery_mistake(skip ON "deadlock: rank 1 .*'add' .*${line}.* rank 0 to send handle 1.0.*rank 0 is in wait")
orrery_mistake(skip_while_skipping ON "rank 0 has sent handle 1.0 for 'add' .${line}., and rank 1 has not taken it")
orrery_mistake(reorder ON "rank 0 has 'add' .*${line}.*handle 1.0.*, but rank 1 has 'set' .*${line}")
orrery_mistake(owner ON "rank 0 has 'set' .*handle 1.0 .*owned by rank 0, but rank 2 has .*handle 1.0 .*owned by rank 1")
orrery_mistake(size ON "${line}.* rank 1: rank 0 disagrees about handle 1.0 .* 40 bytes there, for 'total' .${line}., and 44 here")
orrery_mistake(id ON "deadlock: .*${line}.* rank 0 to send handle 2.0.*rank 0 has sent handle 1.0")
orrery_mistake(cycle ON "deadlock: .*waits for 'add' .*${line}.*this thread holds it")
orrery_mistake(unreleased ON "ending the job.*rank 1 to send.*'write' .*${line}.* release handle 1.0" ORRERY_STALL_ABORT=3)
orrery_mistake(wait_inside ON "'impatient' .*${line}.* rank 2: wait.. is not allowed inside a task")
orrery_mistake(unwritten ON "'add' .*${line}.* never written: handle [12].0 made at .*${line}")
orrery_mistake(no_owner OFF "has no owner, so 'raise_both' .*${line}. changed it on rank 0 only, and 'add' .* on rank [12] does")
orrery_mistake(own_values OFF "")
orrery_mistake(late OFF "nothing has run for [0-9]+ s: rank 1 .* rank 0 does not answer")
orrery_mistake(long_kernel OFF "" ORRERY_STALL_ABORT=5)
