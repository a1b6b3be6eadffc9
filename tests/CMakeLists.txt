find_package(GTest REQUIRED)
include(GoogleTest)

# Optimising the tests takes longer than running them, except for the code that they share.
add_compile_options(-O0)

add_library(orrery_test_support STATIC support/random_calls.cpp support/random_field.cpp support/random_program.cpp
  support/random_replay.cpp support/random_tree.cpp support/simulation.cpp support/world.cpp)
orrery_warnings(orrery_test_support)
target_compile_options(orrery_test_support PRIVATE -O1)
orrery_builds_on(orrery_test_support core devices models policies cluster session)
target_include_directories(orrery_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(orrery_test_support PUBLIC Orrery::orrery GTest::gmock)

function(orrery_test_program name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  orrery_warnings(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
endfunction()

# orrery_test(NAME SOURCES ... LINK ... [LABEL label]) builds one GoogleTest program and registers its tests.
# The labels "concurrency" and "library" select tests for the sanitizers, and each has a target that builds them.
function(orrery_test name)
  cmake_parse_arguments(ARG "" "LABEL" "SOURCES;LINK" ${ARGN})
  orrery_test_program(${name} SOURCES ${ARG_SOURCES} LINK ${ARG_LINK} GTest::gmock_main)
  if(ARG_LINK MATCHES _internals)
    target_link_libraries(${name} PRIVATE Orrery::orrery)
  endif()
  if(NOT ARG_LABEL)
    set(ARG_LABEL functional)
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES TIMEOUT 180 LABELS ${ARG_LABEL} ENVIRONMENT ORRERY_HOME=${PROJECT_BINARY_DIR}/tests/home)
  if(ARG_LABEL MATCHES "^(concurrency|library)$")
    add_dependencies(${ARG_LABEL}_tests ${name})
  endif()
endfunction()
add_custom_target(concurrency_tests)
add_custom_target(library_tests)

function(orrery_skipped_test name reason)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "Skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES TIMEOUT 60 LABELS mpirun SKIP_REGULAR_EXPRESSION "Skipped")
endfunction()

if(MPI_FOUND)
  add_library(orrery_mpi_test_main STATIC support/mpi_main.cpp)
  orrery_warnings(orrery_mpi_test_main)
  target_link_libraries(orrery_mpi_test_main PUBLIC Orrery::mpi GTest::gmock)
endif()

# Lets Open MPI start more ranks than there are cores, also as root, and keeps it off the network.
set(orrery_mpi_environment
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)
# Open MPI leaks from components that it has unloaded, which no suppression can name. The simulated ranks find our leaks.
if(ORRERY_SANITIZE MATCHES address)
  list(APPEND orrery_mpi_environment ASAN_OPTIONS=detect_leaks=0)
endif()

# orrery_mpi_test(NAME RANKS n COMMAND program [arguments...] [ENVIRONMENT ...]) runs a program under mpirun.
function(orrery_mpi_test name)
  cmake_parse_arguments(ARG "" "RANKS" "COMMAND;ENVIRONMENT" ${ARGN})
  list(POP_FRONT ARG_COMMAND program)
  add_test(NAME ${name}
    COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ARG_RANKS} $<TARGET_FILE:${program}> ${ARG_COMMAND})
  set_tests_properties(${name} PROPERTIES TIMEOUT 180 LABELS mpirun
    ENVIRONMENT "${orrery_mpi_environment};ORRERY_HOME=${PROJECT_BINARY_DIR}/tests/home;${ARG_ENVIRONMENT}")
endfunction()

foreach(folder core devices devices/opencl models policies mpi api api/starpu apps/linalg apps/checkpoint apps/cli
    apps/io apps/report apps/examples apps/python apps/scalapack cluster endings package docs)
  add_subdirectory(${folder})
endforeach()
