# The headers and pkg-config files, under the names that StarPU installs.

file(GLOB_RECURSE starpu_headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/include include/*.h)
foreach(minor ${starpu_minors})
  set(folder include/starpu/1.${minor})
  file(MAKE_DIRECTORY ${starpu_build_root}/${folder}/schedulers)
  foreach(header ${starpu_headers})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/include/${header} ${starpu_build_root}/${folder}/${header} SYMBOLIC)
  endforeach()
  configure_file(starpu_config.h.in ${starpu_build_root}/${folder}/starpu_config.h)
  install(DIRECTORY include/ DESTINATION ${starpu_install_root}/${folder} FILES_MATCHING PATTERN *.h)
  install(FILES ${starpu_build_root}/${folder}/starpu_config.h DESTINATION ${starpu_install_root}/${folder})
endforeach()

# starpu_packages(NODE_PACKAGE MPI_PACKAGE MINOR [macros...]) writes the pkg-config files of those two names.
function(starpu_packages node_package mpi_package minor)
  list(TRANSFORM ARGN PREPEND " -D" OUTPUT_VARIABLE older_spellings)
  string(CONCAT older_spellings "" ${older_spellings})
  configure_file(starpu.pc.in ${starpu_build_root}/lib/pkgconfig/${node_package}.pc @ONLY)
  if(MPI_FOUND)
    configure_file(starpumpi.pc.in ${starpu_build_root}/lib/pkgconfig/${mpi_package}.pc @ONLY)
  endif()
endfunction()

starpu_packages(starpu-1.4 starpumpi-1.4 4)
# The names of earlier versions get the earliest that there is.
foreach(name 1.1 1.2 1.3)
  starpu_packages(starpu-${name} starpumpi-${name} 3)
endforeach()
starpu_packages(starpu-1.0 starpumpi-1.0 3 STARPU_USE_DEPRECATED_ONE_ZERO_API)
starpu_packages(libstarpu libstarpumpi 4 STARPU_USE_DEPRECATED_API STARPU_USE_DEPRECATED_ONE_ZERO_API)
install(DIRECTORY ${starpu_build_root}/lib/pkgconfig DESTINATION ${starpu_install_root}/lib)
