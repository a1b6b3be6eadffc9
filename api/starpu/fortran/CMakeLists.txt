target_sources(orrery_starpu PRIVATE builders.cpp data.cpp)

# StarPU's Fortran modules. Programs compile their source with their own, or use the compiled ones. They hold only
# constants and interfaces, so there is no Fortran library to link.
include(generate.cmake)
set(modules fstarpu_mod starpu_mod)
if(MPI_FOUND)
  list(APPEND modules fstarpu_mpi_mod)
endif()
find_program(ORRERY_FORTRAN NAMES $ENV{FC} gfortran flang ifx nvfortran DOC "Compiles the Fortran modules")

set(folder ${starpu_build_root}/include/starpu/1.4)
set(files)
set(compiled)
foreach(module ${modules})
  generate_fortran_module(${module} ${folder}/${module}.f90)
  list(APPEND files ${module}.f90)
  if(ORRERY_FORTRAN)
    # Some compilers leave an unchanged module file alone, so the object file stands for it.
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${module}.o)
    add_custom_command(OUTPUT ${object} BYPRODUCTS ${folder}/${module}.mod WORKING_DIRECTORY ${folder}
      COMMAND ${ORRERY_FORTRAN} -c ${module}.f90 -o ${object} DEPENDS ${folder}/${module}.f90 ${compiled})
    list(APPEND compiled ${object})
    list(APPEND files ${module}.mod)
  endif()
endforeach()
add_custom_target(orrery_starpu_fortran ALL DEPENDS ${compiled})

# The modules are the same for both versions.
file(MAKE_DIRECTORY ${starpu_build_root}/include/starpu/1.3)
foreach(file ${files})
  file(CREATE_LINK ../1.4/${file} ${starpu_build_root}/include/starpu/1.3/${file} SYMBOLIC)
  foreach(minor ${starpu_minors})
    install(FILES ${folder}/${file} DESTINATION ${starpu_install_root}/include/starpu/1.${minor})
  endforeach()
endforeach()

if(ORRERY_FORTRAN)
  set(STARPU_HAVE_FC ON PARENT_SCOPE)
endif()
