target_sources(orrery_starpu PRIVATE bitmap.cpp clock.cpp diagnostics.cpp environment.cpp hash.cpp)
