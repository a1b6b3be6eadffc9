# The StarPU-compatible C API. Its headers, libraries and pkg-config files stay in a folder of their own, laid out
# alike in the build tree and when installed, so that they never shadow a real StarPU.
set(starpu_build_root ${PROJECT_BINARY_DIR}/starpu)
set(starpu_install_root lib/orrery/starpu)
set(starpu_minors 3 4)
file(RELATIVE_PATH starpu_to_orrery ${CMAKE_INSTALL_PREFIX}/${starpu_install_root}/lib ${CMAKE_INSTALL_FULL_LIBDIR})

# starpu_library(NAME) makes a shared library, so that C programs need not know what it is made of.
function(starpu_library name)
  add_library(${name} SHARED)
  orrery_warnings(${name})
  target_link_options(${name} PRIVATE LINKER:--as-needed)
  target_include_directories(${name}
    PUBLIC ${PROJECT_SOURCE_DIR}/api/starpu/include ${starpu_build_root}/include/starpu/1.4)
  target_compile_definitions(${name} PRIVATE STARPU_DONT_INCLUDE_CUDA_HEADERS)
  set_target_properties(${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${starpu_build_root}/lib INSTALL_RPATH "$ORIGIN;$ORIGIN/${starpu_to_orrery}"
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  install(TARGETS ${name} LIBRARY DESTINATION ${starpu_install_root}/lib)
endfunction()

# starpu_library_name(TARGET NAME) lets programs link a library by one of StarPU's names. They still record its own
# name, so they never load a real StarPU instead.
function(starpu_library_name target name)
  file(MAKE_DIRECTORY ${starpu_build_root}/lib)
  file(CREATE_LINK lib${target}.so ${starpu_build_root}/lib/${name} SYMBOLIC)
  install(FILES ${starpu_build_root}/lib/${name} DESTINATION ${starpu_install_root}/lib)
endfunction()

starpu_library(orrery_starpu)
foreach(minor ${starpu_minors})
  starpu_library_name(orrery_starpu libstarpu-1.${minor}.so)
endforeach()
orrery_builds_on(orrery_starpu runtime session core devices models policies cluster)
orrery_exports(orrery_starpu ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(orrery_starpu PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(orrery_starpu PRIVATE -fno-plt -fno-semantic-interposition -fvisibility-inlines-hidden)
target_link_libraries(orrery_starpu PUBLIC PkgConfig::hwloc Threads::Threads PRIVATE Orrery::orrery fmt::fmt)

# Programs call CUDA and OpenCL themselves, and count on StarPU's flags for that.
set(starpu_extra_cflags "")
set(starpu_extra_libs "")
if(CUDAToolkit_FOUND)
  set(STARPU_USE_CUDA ON)
  target_link_libraries(orrery_starpu INTERFACE CUDA::cudart)
  target_include_directories(orrery_starpu SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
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
  orrery_exports(orrery_starpu_hdf5 ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_link_libraries(orrery_starpu_hdf5 PUBLIC orrery_starpu PkgConfig::hdf5)
  list(JOIN hdf5_CFLAGS " " hdf5_flags)
  string(APPEND starpu_extra_cflags " ${hdf5_flags}")
  list(JOIN hdf5_LDFLAGS " " hdf5_flags)
  string(APPEND starpu_extra_libs " -Wl,--push-state,--as-needed -lorrery_starpu_hdf5 ${hdf5_flags} -Wl,--pop-state")
endif()

foreach(folder runtime support descriptors interfaces devices data workers models scheduling tasks init cxx mpi fortran)
  add_subdirectory(${folder})
endforeach()

# Each folder is compiled as one batch, apart from the files that need CUDA's headers within StarPU's.
set_target_properties(orrery_starpu PROPERTIES UNITY_BUILD_MODE GROUP)
get_target_property(sources orrery_starpu SOURCES)
foreach(source ${sources})
  string(REGEX REPLACE "^.*/([^/]+)/[^/]+$" "\\1" batch ${source})
  if(source MATCHES "/cuda_(helpers|libraries).cpp$")
    set(batch cuda)
  endif()
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${batch})
endforeach()

include(layout.cmake)
