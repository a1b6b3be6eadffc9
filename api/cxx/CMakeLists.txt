orrery_layer(runtime
  handle.cpp
  predict.cpp
  runtime.cpp
  runtime_data.cpp
  runtime_events.cpp
  runtime_groups.cpp
  runtime_replay.cpp)
orrery_builds_on(orrery_runtime session core devices models policies cluster)
target_link_libraries(orrery_runtime PRIVATE fmt::fmt)

orrery_library(orrery DESCRIPTION "Orrery's task runtime" LAYERS runtime session core devices models policies cluster)
target_link_libraries(liborrery PUBLIC Threads::Threads)
if(CUDAToolkit_FOUND)
  # It opens CUDA's libraries itself.
  set_property(TARGET liborrery APPEND PROPERTY BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR})
  set_property(TARGET liborrery APPEND PROPERTY INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
endif()
