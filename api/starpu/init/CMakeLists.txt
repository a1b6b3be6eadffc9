target_sources(orrery_starpu PRIVATE hardware_lists.cpp start.cpp)
