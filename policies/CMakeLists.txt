orrery_layer(policies
  affinity.cpp
  buckets.cpp
  catalogue.cpp
  composed.cpp
  custom.cpp
  earliest_finish.cpp
  queues.cpp
  simple_rules.cpp
  width.cpp)
orrery_builds_on(orrery_policies core)
target_link_libraries(orrery_policies PRIVATE fmt::fmt)
