if(NOT MPI_FOUND)
  return()
endif()

starpu_library(orrery_starpu_mpi)
target_sources(orrery_starpu_mpi PRIVATE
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
  thread_level.cpp
  traffic.cpp
  ${PROJECT_SOURCE_DIR}/mpi/transport/mpi_transport.cpp)
target_link_libraries(orrery_starpu_mpi PUBLIC orrery_starpu MPI::MPI_CXX PRIVATE ${CMAKE_DL_LIBS})
