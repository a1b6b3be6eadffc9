target_sources(orrery_starpu PRIVATE base.cpp conf.cpp hints.cpp instance.cpp)
