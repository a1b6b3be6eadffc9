target_sources(orrery_starpu PRIVATE
  bundle.cpp codelet.cpp ending.cpp explicit_dependencies.cpp helpers.cpp insert.cpp insert_data.cpp job.cpp kernel.cpp
  light_task.cpp lists.cpp submit.cpp tags.cpp tally.cpp values.cpp)
