orrery_layer(runtime
  accelerators.cpp
  allotment.cpp
  assembly.cpp
  handle.cpp
  open_sessions.cpp
  prediction/alone.cpp
  prediction/machine_file.cpp
  prediction/paces.cpp
  prediction/predict.cpp
  prediction/stage.cpp
  run_models.cpp
  run_trace.cpp
  runtime.cpp
  runtime_data.cpp
  runtime_groups.cpp
  runtime_events.cpp
  session.cpp
  session_cluster.cpp
  session_routing.cpp
  temporary_path.cpp
  uncaught.cpp)
orrery_builds_on(orrery_runtime core devices models policies cluster)
target_link_libraries(orrery_runtime
  PUBLIC orrery_core orrery_devices orrery_models orrery_cluster
  PRIVATE liborrery_limits fmt::fmt nlohmann_json::nlohmann_json)

orrery_library(orrery DESCRIPTION "Orrery's task runtime" LAYERS runtime core devices models policies cluster)
target_link_libraries(liborrery PUBLIC Threads::Threads)
