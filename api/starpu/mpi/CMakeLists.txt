if(NOT MPI_FOUND)
  return()
endif()

# StarPU-MPI needs the front end's internals, which no library exports.
target_sources(orrery_starpu PRIVATE
  cache.cpp
  collectives.cpp
  communicators.cpp
  datatype.cpp
  exchange.cpp
  forms.cpp
  insert.cpp
  lifetime.cpp
  messages.cpp
  movement.cpp
  point_to_point.cpp
  reduction.cpp
  registration.cpp
  selection.cpp
  tags.cpp
  traffic.cpp)
target_link_libraries(orrery_starpu PRIVATE orrery_mpi)

# What stands in front of MPI is only for the programs that use StarPU-MPI.
starpu_library(orrery_starpu_mpi)
target_sources(orrery_starpu_mpi PRIVATE entry.cpp)
target_link_libraries(orrery_starpu_mpi PUBLIC orrery_starpu MPI::MPI_CXX PRIVATE ${CMAKE_DL_LIBS})
