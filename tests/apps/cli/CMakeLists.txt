orrery_test(cli_tests SOURCES footprint_test.cpp model_views_test.cpp LINK orrery_cli orrery_test_support fmt::fmt)
target_include_directories(cli_tests PRIVATE ${PROJECT_SOURCE_DIR}/apps/cli)

# This program only starts the command, so it can be copied to another host together with build/bin and build/lib.
orrery_test(command_tests LABEL command
  SOURCES accuracy_test.cpp checkpoint_test.cpp command.cpp distributions_test.cpp factorisations_test.cpp
    failures_test.cpp kill_test.cpp
    models_test.cpp policies_test.cpp predict_test.cpp process.cpp real_matrices_test.cpp report_test.cpp
    results_test.cpp settings_test.cpp spill_test.cpp store_test.cpp tracing_test.cpp
  LINK Orrery::io orrery_io_internals PkgConfig::openblas fmt::fmt nlohmann_json::nlohmann_json)
add_dependencies(command_tests orrery)
# Its loops visit every entry of large files.
set_property(SOURCE spill_test.cpp PROPERTY COMPILE_OPTIONS -O1)
set_property(SOURCE report_test.cpp PROPERTY COMPILE_DEFINITIONS BUILT_WITH_OPEN_MPI=$<BOOL:${ORRERY_HAS_OPEN_MPI}>)
set_property(SOURCE command.cpp PROPERTY COMPILE_DEFINITIONS
  "BUILT_COMMAND=\"$<TARGET_FILE:orrery>\""
  "BUILT_WITH_MPI=$<IF:$<BOOL:${MPI_FOUND}>,true,false>"
  "USUAL_MATRICES=\"${PROJECT_SOURCE_DIR}/../shared/matrices\"")

add_library(dropping_blas MODULE dropping_blas.cpp)
orrery_warnings(dropping_blas)
target_link_libraries(dropping_blas PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(command_tests dropping_blas)
target_compile_definitions(command_tests PRIVATE "DROPPING_BLAS=\"$<TARGET_FILE:dropping_blas>\"")
