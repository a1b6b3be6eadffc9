# One rank's untyped runtime, on which every front end builds.
orrery_layer(session
  accelerators.cpp
  assembly.cpp
  machine_file.cpp
  open_sessions.cpp
  paces.cpp
  predicted_platform.cpp
  resource_set.cpp
  run_models.cpp
  run_trace.cpp
  session.cpp
  session_cluster.cpp
  session_routing.cpp
  stage.cpp
  temporary_path.cpp
  this_machine.cpp
  uncaught.cpp)
orrery_builds_on(orrery_session core devices models policies cluster)
target_link_libraries(orrery_session
  PUBLIC orrery_core orrery_devices orrery_models orrery_cluster
  PRIVATE liborrery_limits fmt::fmt nlohmann_json::nlohmann_json)
