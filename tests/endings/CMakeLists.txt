# Every way that a process ends must end the job, with a fitting status.
if(NOT MPI_FOUND)
  return()
endif()

orrery_test_program(endings SOURCES endings.cpp LINK Orrery::mpi)
orrery_test_program(starpu_endings SOURCES starpu_endings.c LINK orrery_starpu_mpi4)

add_library(ending_plugin SHARED plugin.cpp)
orrery_warnings(ending_plugin)
target_include_directories(ending_plugin PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(ending_plugin PRIVATE Orrery::mpi)
# GCC's unique symbols would keep it loaded.
target_compile_options(ending_plugin PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
orrery_test_program(plugin_host SOURCES plugin_host.c LINK ${CMAKE_DL_LIBS})
add_dependencies(plugin_host ending_plugin)

# On a large host, ranks that are bound to a core each would be told so.
set(unbound OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none)

# ending(NAME STATUS MESSAGE COMMAND...) expects that status, and that message once; or no message, for "".
function(ending name status message)
  add_test(NAME Ending.${name} COMMAND ${CMAKE_COMMAND} "-DCOMMAND=${ARGN}" -DFAILS=${status} -DSTATUS=${status}
    "-DMESSAGE=${message}" -P ${PROJECT_SOURCE_DIR}/tests/mpi/expect_message.cmake)
  set_tests_properties(Ending.${name} PROPERTIES TIMEOUT 180 LABELS mpirun ENVIRONMENT
    "${orrery_mpi_environment};ORRERY_HOME=${PROJECT_BINARY_DIR}/tests/home;ORRERY_CPUS=1;ORRERY_CUDA=0;ORRERY_OPENCL=0;${unbound}")
endfunction()

set(two_ranks ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2)
function(cxx_ending name status message)
  ending(${name} ${status} "${message}" ${ARGN} ${two_ranks} $<TARGET_FILE:endings> ${name})
endfunction()
function(starpu_ending name status message)
  ending(starpu_${name} ${status} "${message}" ${two_ranks} $<TARGET_FILE:starpu_endings> ${name})
endfunction()

foreach(name global static never_destroyed all_exit all_exit_unfinished finalise_first own_mpi_and_global fork
    fork_with_global one_works_on one_keeps_its_runtime one_keeps_its_runtime_then_another)
  cxx_ending(${name} 0 "")
endforeach()
foreach(name all_fail all_fail_with_global fail_during fail_in_kernel fail_in_kernel_static fail_in_thread
    fail_past_destructor)
  cxx_ending(${name} 3 "")
endforeach()
foreach(name return_before return_between)
  cxx_ending(${name} 1 "rank 1 has ended, but rank 0 is starting a runtime")
endforeach()
foreach(name fail_before fail_between fail_after fail_with_global)
  cxx_ending(${name} 3 "rank 1 has exited with status 3")
endforeach()
foreach(name exit_during exit_during_static)
  cxx_ending(${name} 1 "deadlock: .*rank 1 is destroying its runtime or exiting")
endforeach()
cxx_ending(exit_in_kernel 1 "rank 1 has ended inside a task")
cxx_ending(finalise_before 1 "ending the job.*rank 0 is starting a runtime" env ORRERY_STALL_ABORT=2)
ending(alone_fail_in_kernel 3 "" $<TARGET_FILE:endings> alone_fail_in_kernel)
ending(alone_fail_beside_kernels 3 "" $<TARGET_FILE:endings> alone_fail_beside_kernels)
ending(alone_exit_paused 1 "the program has exited.*paused" $<TARGET_FILE:endings> alone_exit_paused)

ending(after_dlclose 0 "" ${two_ranks} $<TARGET_FILE:plugin_host> $<TARGET_FILE:ending_plugin>)
if(NOT ORRERY_SANITIZE)
  ending(global_of_a_library 0 "" ${two_ranks} env LD_PRELOAD=$<TARGET_FILE:ending_plugin>
    $<TARGET_FILE:plugin_host> $<TARGET_FILE:ending_plugin>)
endif()

foreach(name no_shutdown started_apart shutdown_at_exit fork)
  starpu_ending(${name} 0 "")
endforeach()
starpu_ending(return_during 1 "deadlock: .*rank 1 is destroying its runtime or exiting")
starpu_ending(fail_during 3 "")
starpu_ending(exit_in_kernel 1 "rank 1 has ended inside a task")
starpu_ending(fail_in_kernel 3 "")
ending(starpu_fail_in_two_kernels 3 "" env ORRERY_CPUS=2 $<TARGET_FILE:starpu_endings> fail_in_two_kernels)

# Two ranks on one core hear of it once, however many runtimes they start.
file(STRINGS /proc/self/status allowed REGEX ^Cpus_allowed_list)
string(REGEX MATCH [0-9]+ first_cpu "${allowed}")
set(on_one_core ${two_ranks} taskset --cpu-list ${first_cpu})
ending(crowded 0 "2 ranks of one host share 1 core" ${on_one_core} $<TARGET_FILE:endings> two_runtimes)
ending(starpu_crowded 0 "2 ranks of one host share 1 core" ${on_one_core} $<TARGET_FILE:starpu_endings> started_apart)
