orrery_layer(policies catalogue.cpp earliest_finish.cpp work_stealing.cpp)
orrery_builds_on(orrery_policies core)
target_link_libraries(orrery_policies PRIVATE fmt::fmt)
