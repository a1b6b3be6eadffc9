target_sources(orrery_starpu PRIVATE
  bundle.cpp codelet.cpp ending.cpp helpers.cpp insert.cpp insert_data.cpp job.cpp kernel.cpp lists.cpp sketch.cpp
  submit.cpp tags.cpp tally.cpp ties.cpp values.cpp)
