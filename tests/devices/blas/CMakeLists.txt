# These use the shared libraries, since what they test depends on how the dynamic linker binds a program.
orrery_test(openblas_tests SOURCES openblas_test.cpp LINK Orrery::linalg PkgConfig::openblas)

foreach(name mock_blas mock_blas_symbolic)
  add_library(${name} MODULE mock_blas.cpp)
  orrery_warnings(${name})
endforeach()
target_link_options(mock_blas_symbolic PRIVATE LINKER:-Bsymbolic-functions)
orrery_test(other_blas_tests SOURCES other_blas_test.cpp LINK Orrery::orrery ${CMAKE_DL_LIBS})
target_compile_definitions(other_blas_tests PRIVATE
  MOCK_BLAS="$<TARGET_FILE:mock_blas>" MOCK_BLAS_SYMBOLIC="$<TARGET_FILE:mock_blas_symbolic>")
add_dependencies(other_blas_tests mock_blas mock_blas_symbolic)

add_library(mock_hidden_blis MODULE mock_hidden_blis.cpp)
orrery_warnings(mock_hidden_blis)
add_test(NAME OtherBlas.ThatHidesItsControlsStartsOnOneThread
  COMMAND env BLIS_NUM_THREADS=4 LD_PRELOAD=$<TARGET_FILE:mock_hidden_blis> $<TARGET_FILE:orrery> --version)
set_tests_properties(OtherBlas.ThatHidesItsControlsStartsOnOneThread PROPERTIES TIMEOUT 60 LABELS command
  PASS_REGULAR_EXPRESSION "starts on 1 threads")

orrery_test_program(starpu_blas_threads SOURCES starpu_threads.c LINK orrery_starpu PkgConfig::openblas)
add_test(NAME OpenBlas.StarpuKernelsHaveOneThread COMMAND starpu_blas_threads)
set_tests_properties(OpenBlas.StarpuKernelsHaveOneThread PROPERTIES TIMEOUT 60 LABELS functional
  ENVIRONMENT "STARPU_HOME=${PROJECT_BINARY_DIR}/tests/home;ORRERY_HOME=${PROJECT_BINARY_DIR}/tests/home")

add_test(NAME OpenBlas.CommandEndsUnderAnyAddressLimit
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/address_limits.sh $<TARGET_FILE:orrery>)
set_tests_properties(OpenBlas.CommandEndsUnderAnyAddressLimit PROPERTIES TIMEOUT 180 LABELS command
  ENVIRONMENT "${orrery_mpi_environment};ORRERY_HOME=${PROJECT_BINARY_DIR}/tests/home")
