# Each example checks its own result, and tells by its exit status.

function(orrery_example_alone name)
  cmake_parse_arguments(ARG "" "" "COMMAND;ENVIRONMENT" ${ARGN})
  add_test(NAME ${name} COMMAND ${ARG_COMMAND})
  set_tests_properties(${name} PROPERTIES TIMEOUT 180 LABELS functional
    ENVIRONMENT "${orrery_mpi_environment};ORRERY_HOME=${PROJECT_BINARY_DIR}/tests/home;${ARG_ENVIRONMENT}")
endfunction()

function(orrery_example_test name)
  orrery_example_alone(Example.${name}.Alone COMMAND example_${name})
  if(MPI_FOUND)
    orrery_mpi_test(Example.${name}.Mpirun3 RANKS 3 COMMAND example_${name})
  endif()
endfunction()

orrery_example_test(conjugate_gradient)
orrery_example_test(drift)
orrery_example_test(gaussian_process)
orrery_example_test(heat)
orrery_example_test(particles)
orrery_example_test(scale)
orrery_example_alone(Example.policy.Alone COMMAND example_policy)

# The counts are printed only after a right result, so a skip hides no failure.
orrery_example_alone(Example.scale.OpenCl COMMAND example_scale
  ENVIRONMENT ORRERY_OPENCL_CPU=1 POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/pocl)
set_tests_properties(Example.scale.OpenCl PROPERTIES SKIP_REGULAR_EXPRESSION "ran on 0 opencl")
foreach(name conjugate_gradient heat)
  orrery_example_alone(Example.${name}.Cuda COMMAND example_${name} ENVIRONMENT ORRERY_CPUS=0 ORRERY_OPENCL=0)
  set_tests_properties(Example.${name}.Cuda PROPERTIES SKIP_REGULAR_EXPRESSION "not allowed without a GPU")
endforeach()
orrery_example_alone(Example.scale.Cuda COMMAND example_scale)
set_tests_properties(Example.scale.Cuda PROPERTIES SKIP_REGULAR_EXPRESSION "ran on 0 cuda")
