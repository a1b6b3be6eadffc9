target_sources(orrery_starpu PRIVATE start.cpp)
