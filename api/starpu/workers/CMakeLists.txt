target_sources(orrery_starpu PRIVATE
  binding.cpp
  collections.cpp
  drivers.cpp
  host_map.cpp
  locks.cpp
  nodes.cpp
  queries.cpp
  roster.cpp
  tree.cpp)
