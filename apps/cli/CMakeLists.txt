add_subdirectory(files)

find_package(CLI11 REQUIRED)

add_executable(orrery
  checks.cpp
  cholesky_command.cpp
  gemm_command.cpp
  info_command.cpp
  job.cpp
  load.cpp
  main.cpp
  options.cpp
  progress.cpp
  report.cpp
  save.cpp)
orrery_warnings(orrery)
target_compile_definitions(orrery PRIVATE ORRERY_VERSION="${PROJECT_VERSION}")
target_link_libraries(orrery PRIVATE
  orrery_linalg orrery_mpi orrery_cli_files CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
install(TARGETS orrery)
