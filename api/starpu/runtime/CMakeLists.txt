target_sources(orrery_starpu PRIVATE base.cpp conf.cpp instance.cpp marks.cpp prediction.cpp threads.cpp)
