# One rank's untyped runtime, on which every front end builds.
orrery_layer(session
  accelerators.cpp
  assembly.cpp
  expand/box_tasks.cpp
  expand/data_factory.cpp
  expand/geometry.cpp
  expand/halos.cpp
  expand/partition_tree.cpp
  expand/partition_tree_split.cpp
  expand/reduction.cpp
  expand/task_expander.cpp
  flow/collective_calls.cpp
  flow/committer.cpp
  flow/fused_plan.cpp
  flow/fusion.cpp
  flow/local_calls.cpp
  flow/recorded_task.cpp
  flow/references.cpp
  flow/task_flow.cpp
  machine_file.cpp
  open_sessions.cpp
  paces.cpp
  peers.cpp
  predicted_platform.cpp
  ready_tasks.cpp
  recording.cpp
  resource_set.cpp
  run_models.cpp
  run_trace.cpp
  session.cpp
  session_cluster.cpp
  stage.cpp
  temporary_path.cpp
  this_machine.cpp
  uncaught.cpp)
orrery_builds_on(orrery_session core devices models policies cluster)
target_link_libraries(orrery_session PRIVATE liborrery_limits fmt::fmt nlohmann_json::nlohmann_json)
