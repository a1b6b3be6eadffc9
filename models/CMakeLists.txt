orrery_layer(models history.cpp store.cpp)
orrery_builds_on(orrery_models core)
target_link_libraries(orrery_models PRIVATE fmt::fmt $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
