target_sources(orrery_starpu PRIVATE sharing.cpp)
target_include_directories(orrery_starpu PUBLIC include)
install(DIRECTORY include/ TYPE INCLUDE)
