# The StarPU-compatible C API. Its headers, libraries and pkg-config files stay in a folder of their own, laid out
# alike in the build tree and when installed, so that they never shadow a real StarPU.
set(starpu_build_root ${PROJECT_BINARY_DIR}/starpu)
set(starpu_install_root lib/orrery/starpu)

# starpu_library(NAME) makes a shared library, so that C programs need not know what it is made of.
function(starpu_library name)
  add_library(${name} SHARED)
  orrery_warnings(${name})
  orrery_builds_on(${name} runtime core devices models policies cluster)
  target_include_directories(${name}
    PRIVATE ${PROJECT_SOURCE_DIR}/api/starpu
    PUBLIC ${PROJECT_SOURCE_DIR}/api/starpu/include ${starpu_build_root}/include)
  target_compile_options(${name} PRIVATE -fno-semantic-interposition -fvisibility-inlines-hidden)
  target_compile_definitions(${name} PRIVATE STARPU_DONT_INCLUDE_CUDA_HEADERS)
  target_link_options(${name} PRIVATE LINKER:-Bsymbolic-functions)
  target_link_libraries(${name} PRIVATE fmt::fmt)
  set_target_properties(${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${starpu_build_root}/lib SOVERSION 1 INSTALL_RPATH $ORIGIN)
  install(TARGETS ${name} LIBRARY DESTINATION ${starpu_install_root}/lib)
endfunction()

starpu_library(orrery_starpu)
target_link_libraries(orrery_starpu PUBLIC PkgConfig::hwloc Threads::Threads)

# Programs call CUDA and OpenCL themselves, and count on StarPU's flags for that.
set(starpu_extra_cflags "")
set(starpu_extra_libs "")
if(CUDAToolkit_FOUND)
  set(STARPU_USE_CUDA ON)
  target_link_libraries(orrery_starpu PUBLIC CUDA::cudart)
  list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND " -isystem " OUTPUT_VARIABLE starpu_extra_cflags)
  string(CONCAT starpu_extra_cflags ${starpu_extra_cflags})
  string(APPEND starpu_extra_libs " -L${CUDAToolkit_LIBRARY_DIR} -Wl,-rpath,${CUDAToolkit_LIBRARY_DIR}"
    " -Wl,--push-state,--as-needed -lcudart -lcublas -lcusolver -lcusparse -Wl,--pop-state")
endif()
if(OpenCL_FOUND)
  set(STARPU_USE_OPENCL ON)
  target_link_libraries(orrery_starpu PUBLIC OpenCL::OpenCL)
  string(APPEND starpu_extra_libs " ${OpenCL_LIBRARIES}")
endif()
set(STARPU_USE_MPI ${MPI_FOUND})

pkg_check_modules(hdf5 QUIET IMPORTED_TARGET GLOBAL hdf5)
if(hdf5_FOUND)
  set(STARPU_HAVE_HDF5 ON)
  starpu_library(orrery_starpu_hdf5)
  target_sources(orrery_starpu_hdf5 PRIVATE data/hdf5_disk.cpp)
  target_link_libraries(orrery_starpu_hdf5 PUBLIC PkgConfig::hdf5)
  list(JOIN hdf5_CFLAGS " " hdf5_flags)
  string(APPEND starpu_extra_cflags " ${hdf5_flags}")
  list(JOIN hdf5_LDFLAGS " " hdf5_flags)
  string(APPEND starpu_extra_libs " -Wl,--push-state,--as-needed -lorrery_starpu_hdf5 ${hdf5_flags} -Wl,--pop-state")
endif()

foreach(folder runtime tasks support data interfaces workers scheduling models devices mpi)
  add_subdirectory(${folder})
endforeach()

configure_file(starpu_config.h.in ${starpu_build_root}/include/starpu_config.h)
foreach(minor 3 4)
  foreach(package starpu starpumpi)
    if(package STREQUAL "starpu" OR MPI_FOUND)
      set(pc ${package}-1.${minor}.pc)
      set(starpu_source_headers " -I${CMAKE_CURRENT_SOURCE_DIR}/include")
      configure_file(${package}.pc.in ${starpu_build_root}/lib/pkgconfig/${pc} @ONLY)
      set(starpu_source_headers "")
      configure_file(${package}.pc.in installed/${pc} @ONLY)
      install(FILES ${CMAKE_CURRENT_BINARY_DIR}/installed/${pc} DESTINATION ${starpu_install_root}/lib/pkgconfig)
    endif()
  endforeach()
endforeach()
install(DIRECTORY include ${starpu_build_root}/include DESTINATION ${starpu_install_root} FILES_MATCHING PATTERN *.h)
