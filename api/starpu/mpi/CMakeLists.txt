if(NOT MPI_FOUND)
  return()
endif()

# StarPU-MPI needs the front end's internals, which no library exports.
target_sources(orrery_starpu PRIVATE
  balancer.cpp
  cache.cpp
  collectives.cpp
  communicators.cpp
  datatype.cpp
  exchange.cpp
  forms.cpp
  fortran.cpp
  insert.cpp
  introductions.cpp
  lifetime.cpp
  messages.cpp
  movement.cpp
  point_to_point.cpp
  reduction.cpp
  registration.cpp
  selection.cpp
  tags.cpp
  traffic.cpp)
target_link_libraries(orrery_starpu PRIVATE Orrery::mpi)
# The generated wrappers of the Fortran module.
target_include_directories(orrery_starpu SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/../fortran)

# What stands in front of MPI is only for the programs that use StarPU-MPI.
foreach(minor ${starpu_minors})
  set(library orrery_starpu_mpi${minor})
  starpu_library(${library})
  starpu_library_name(${library} libstarpumpi-1.${minor}.so)
  target_sources(${library} PRIVATE entry.cpp)
  target_compile_definitions(${library} PRIVATE ORRERY_MINOR_VERSION=${minor})
  target_link_libraries(${library} PUBLIC orrery_starpu MPI::MPI_CXX PRIVATE ${CMAKE_DL_LIBS})
endforeach()
