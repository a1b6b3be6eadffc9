orrery_layer(models
  descent.cpp
  format.cpp
  learner.cpp
  model_store.cpp
  record.cpp
  regression.cpp
  series.cpp
  store.cpp)
orrery_builds_on(orrery_models core)
target_link_libraries(orrery_models
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json Eigen3::Eigen)
