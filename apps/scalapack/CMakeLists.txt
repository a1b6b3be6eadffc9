# Neither library links ScaLAPACK: the program's own supplies BLACS, and the routines that calls are passed on to.
if(NOT MPI_FOUND)
  return()
endif()

add_library(orrery_scalapack_common STATIC agreement.cpp room.cpp setting.cpp)
orrery_warnings(orrery_scalapack_common)
target_link_libraries(orrery_scalapack_common PUBLIC MPI::MPI_CXX fmt::fmt PRIVATE liborrery_limits)

# It loads the runtime, linalg and OpenBLAS, so it is opened only for a large call.
add_library(orrery_scalapack_server MODULE exchange.cpp grid.cpp redistribution.cpp server.cpp submatrix.cpp)
orrery_warnings(orrery_scalapack_server)
target_link_libraries(orrery_scalapack_server PRIVATE orrery_scalapack_common Orrery::linalg Orrery::mpi)
orrery_exports(orrery_scalapack_server ${CMAKE_CURRENT_SOURCE_DIR}/server.map)
set_target_properties(orrery_scalapack_server PROPERTIES PREFIX "" INSTALL_RPATH $ORIGIN
  OUTPUT_NAME orrery_scalapack_server-${PROJECT_VERSION})

# This is the one that programs preload or link.
add_library(orrery_scalapack SHARED calls.cpp loader.cpp meeting.cpp routines.cpp)
orrery_warnings(orrery_scalapack)
target_link_libraries(orrery_scalapack PRIVATE orrery_scalapack_common Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(orrery_scalapack PRIVATE ORRERY_SERVER_FILE="$<TARGET_FILE_NAME:orrery_scalapack_server>")
add_dependencies(orrery_scalapack orrery_scalapack_server)
orrery_exports(orrery_scalapack ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(orrery_scalapack PROPERTIES SOVERSION 1)
install(TARGETS orrery_scalapack orrery_scalapack_server LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
