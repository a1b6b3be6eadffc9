# It does not link ScaLAPACK: the program's own supplies BLACS, and the routines that calls are passed on to.
# It holds all of Orrery that it needs, so that this one file can be preloaded.
if(NOT MPI_FOUND)
  return()
endif()

add_library(orrery_scalapack SHARED calls.cpp exchange.cpp grid.cpp redistribution.cpp routines.cpp submatrix.cpp)
orrery_warnings(orrery_scalapack)
target_link_libraries(orrery_scalapack PRIVATE orrery_linalg orrery_mpi fmt::fmt ${CMAKE_DL_LIBS})
orrery_exports(orrery_scalapack ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(orrery_scalapack PROPERTIES SOVERSION 1)
install(TARGETS orrery_scalapack)
