# No library here links ScaLAPACK: the program's own supplies BLACS, and the routines that calls are passed on to.
if(NOT MPI_FOUND)
  return()
endif()

add_library(orrery_scalapack_common STATIC agreement.cpp forecast.cpp room.cpp setting.cpp)
orrery_warnings(orrery_scalapack_common)
target_include_directories(orrery_scalapack_common PUBLIC $<TARGET_PROPERTY:Orrery::linalg,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(orrery_scalapack_common PUBLIC MPI::MPI_CXX fmt::fmt PRIVATE liborrery_limits)
target_compile_definitions(orrery_scalapack_common PRIVATE ORRERY_HAS_CUDA=$<BOOL:${CUDAToolkit_FOUND}>)

# It loads the runtime, linalg and OpenBLAS, so it is opened only for a call that is worth serving.
add_library(orrery_scalapack_server MODULE algorithms.cpp redistribution.cpp server.cpp strips.cpp submatrix.cpp)
orrery_warnings(orrery_scalapack_server)
target_link_libraries(orrery_scalapack_server PRIVATE orrery_scalapack_common Orrery::linalg Orrery::mpi)
orrery_exports(orrery_scalapack_server ${CMAKE_CURRENT_SOURCE_DIR}/server.map)
set_target_properties(orrery_scalapack_server PROPERTIES PREFIX "" INSTALL_RPATH $ORIGIN
  OUTPUT_NAME orrery_scalapack_server-${PROJECT_VERSION})

# This is the one that programs preload or link.
add_library(orrery_scalapack SHARED calls.cpp describe.cpp loader.cpp meeting.cpp originals.cpp process_group.cpp
  routines.cpp tally.cpp workspace.cpp)
# Its macros have short names.
set_source_files_properties(routines.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
orrery_warnings(orrery_scalapack)
target_link_libraries(orrery_scalapack PRIVATE orrery_scalapack_common Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(orrery_scalapack PRIVATE ORRERY_SERVER_FILE="$<TARGET_FILE_NAME:orrery_scalapack_server>")
add_dependencies(orrery_scalapack orrery_scalapack_server)
orrery_exports(orrery_scalapack ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(orrery_scalapack PROPERTIES SOVERSION 1)

add_library(orrery_scalapack_dlsym MODULE dlsym.cpp)
orrery_warnings(orrery_scalapack_dlsym)
# It needs a tail call.
target_compile_options(orrery_scalapack_dlsym PRIVATE -O2 -fno-sanitize=all)
target_compile_definitions(orrery_scalapack_dlsym PRIVATE ORRERY_LIBRARY_FILE="$<TARGET_SONAME_FILE_NAME:orrery_scalapack>")

install(TARGETS orrery_scalapack orrery_scalapack_server orrery_scalapack_dlsym LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
