add_subdirectory(models)

find_package(CLI11 REQUIRED)

# All of the command but its main function, so that tests can use its objects.
add_library(orrery_cli STATIC
  cholesky_command.cpp
  fingerprint.cpp
  footprint.cpp
  gemm_command.cpp
  info_command.cpp
  job.cpp
  lu_command.cpp
  models_command.cpp
  options.cpp
  predict_command.cpp
  predicted_run.cpp
  progress.cpp
  qr_command.cpp
  report.cpp
  resumable.cpp
  system.cpp
  with_scalapack.cpp)
orrery_warnings(orrery_cli)
target_compile_definitions(orrery_cli PRIVATE ORRERY_VERSION="${PROJECT_VERSION}")
target_link_libraries(orrery_cli
  PUBLIC Orrery::checkpoint Orrery::io orrery_io_internals orrery_cli_models orrery_report
  PRIVATE CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json PkgConfig::libxxhash ${CMAKE_DL_LIBS})

add_executable(orrery main.cpp)
orrery_warnings(orrery)
target_link_libraries(orrery PRIVATE orrery_cli Orrery::mpi fmt::fmt)
file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(orrery PROPERTIES INSTALL_RPATH $ORIGIN/${libraries})
install(TARGETS orrery)
