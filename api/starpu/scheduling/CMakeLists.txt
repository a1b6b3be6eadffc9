target_sources(orrery_starpu PRIVATE
  combined.cpp
  context.cpp
  context_life.cpp
  context_queries.cpp
  entry.cpp
  heteroprio.cpp
  parallel_code.cpp
  parallel_workers.cpp
  predefined.cpp
  program_policy.cpp)
target_link_libraries(orrery_starpu PRIVATE ${CMAKE_DL_LIBS})
