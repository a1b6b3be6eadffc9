target_sources(orrery_starpu PRIVATE
  ending.cpp explicit_dependencies.cpp helpers.cpp insert.cpp insert_data.cpp job.cpp kernel.cpp
  light_task.cpp lists.cpp policy_calls.cpp submit.cpp tags.cpp values.cpp waits.cpp)
