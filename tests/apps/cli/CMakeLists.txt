orrery_test(cli_tests
  SOURCES footprint_test.cpp model_views_test.cpp residuals_test.cpp
  LINK orrery_cli orrery_test_support nlohmann_json::nlohmann_json)

# This program only starts the command, so it can be copied to another host together with it.
orrery_test(command_tests LABEL command
  SOURCES checkpoint_test.cpp command.cpp distributions_test.cpp failures_test.cpp kill_test.cpp models_test.cpp
    policies_test.cpp predict_test.cpp process.cpp real_matrices_test.cpp report_test.cpp results_test.cpp
    settings_test.cpp spill_test.cpp store_test.cpp tracing_test.cpp
  LINK orrery_cli_files fmt::fmt nlohmann_json::nlohmann_json)
add_dependencies(command_tests orrery)
set_source_files_properties(command.cpp PROPERTIES
  COMPILE_DEFINITIONS "BUILT_COMMAND=\"$<TARGET_FILE:orrery>\";BUILT_WITH_MPI=$<IF:$<BOOL:${MPI_FOUND}>,true,false>")
set_source_files_properties(real_matrices_test.cpp PROPERTIES
  COMPILE_DEFINITIONS "USUAL_MATRICES=\"${PROJECT_SOURCE_DIR}/../shared/matrices\"")
