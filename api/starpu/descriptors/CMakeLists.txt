target_sources(orrery_starpu PRIVATE architectures.cpp bundle.cpp codelet.cpp)
