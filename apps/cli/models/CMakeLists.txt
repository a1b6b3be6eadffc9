add_library(orrery_cli_models STATIC
  chart.cpp
  json.cpp
  log_axis.cpp
  phrases.cpp
  plot.cpp
  text.cpp)
orrery_warnings(orrery_cli_models)
target_include_directories(orrery_cli_models PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(orrery_cli_models PUBLIC Orrery::orrery PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
