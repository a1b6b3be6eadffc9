target_sources(orrery_starpu PRIVATE
  access.cpp accounts.cpp acquire.cpp allocation.cpp arena.cpp copies.cpp duplicate.cpp folder_disk.cpp
  interface_layout.cpp internal_tasks.cpp kept_fields.cpp life.cpp nodes.cpp partition.cpp placement.cpp plans.cpp
  properties.cpp reduction.cpp)
