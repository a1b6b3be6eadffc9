# The project itself needs only MPI's C++ compiler.
if(MPI_FOUND)
  string(REGEX REPLACE "(cxx|c\\+\\+|CC)([^/]*)$" "cc\\2" mpicc "${MPI_CXX_COMPILER}")
endif()
set(environment ${orrery_mpi_environment} FC=${ORRERY_FORTRAN} MPIEXEC=${MPIEXEC_EXECUTABLE}
  PKG_CONFIG_PATH=${PROJECT_BINARY_DIR}/starpu/lib/pkgconfig
  CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER} MPICC=${mpicc} MPICXX=${MPI_CXX_COMPILER})

function(starpu_package_test name script)
  add_test(NAME StarpuPackage.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set_tests_properties(StarpuPackage.${name} PROPERTIES TIMEOUT 180 LABELS functional SKIP_RETURN_CODE 77
    ENVIRONMENT "${environment}")
endfunction()

foreach(version 1.3 1.4)
  starpu_package_test(Headers.${version} headers.sh ${PROJECT_SOURCE_DIR}/api/starpu/include ${version})
  starpu_package_test(Names.${version} names.sh ${PROJECT_SOURCE_DIR}/../shared/starpu/api-usage.tsv ${version})
  starpu_package_test(Program.starpu-${version} program.sh starpu-${version})
  if(MPI_FOUND)
    starpu_package_test(Program.starpumpi-${version} program.sh starpumpi-${version})
  endif()
  starpu_package_test(Folder.${version} folder.sh ${version})
endforeach()
starpu_package_test(Fortran fortran.sh)
