# It does not link ScaLAPACK: the program's own supplies BLACS, and the routines that calls are passed on to.
if(NOT MPI_FOUND)
  return()
endif()

add_library(orrery_scalapack SHARED calls.cpp grid.cpp redistribution.cpp routines.cpp submatrix.cpp)
orrery_warnings(orrery_scalapack)
target_link_libraries(orrery_scalapack PRIVATE orrery_linalg orrery_mpi fmt::fmt ${CMAKE_DL_LIBS})
target_link_options(orrery_scalapack PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(orrery_scalapack PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib SOVERSION 1 LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS orrery_scalapack)
