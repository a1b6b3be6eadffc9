# Installs the files that find_package(Orrery) reads and the manual, and describes the Debian package.

include(CMakePackageConfigHelpers)

foreach(dependency MPI CUDAToolkit OpenCL CLBlast)
  set(orrery_with_${dependency} OFF)
  if(${dependency}_FOUND)
    set(orrery_with_${dependency} ON)
  endif()
endforeach()

set(orrery_package ${PROJECT_BINARY_DIR}/package)
configure_file(${CMAKE_CURRENT_LIST_DIR}/OrreryConfig.cmake.in ${orrery_package}/OrreryConfig.cmake @ONLY)
write_basic_package_version_file(${orrery_package}/OrreryConfigVersion.cmake COMPATIBILITY AnyNewerVersion)

set(orrery_package_destination ${CMAKE_INSTALL_LIBDIR}/cmake/Orrery)
install(DIRECTORY ${orrery_package}/ DESTINATION ${orrery_package_destination})
install(EXPORT OrreryTargets NAMESPACE Orrery:: DESTINATION ${orrery_package_destination})
install(FILES README.md CHANGELOG.md CONTRIBUTING.md DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/orrery)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/orrery)
install(DIRECTORY apps/examples DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/orrery/apps)
install(PROGRAMS scripts/slurm-job scripts/pbs-job DESTINATION ${CMAKE_INSTALL_DATADIR}/orrery)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

# All that an install needs, without the tests, the examples and the benchmarks.
add_custom_target(installed)
foreach(target orrery liborrery_mpi liborrery_checkpoint orrery_starpu
    orrery_starpu_mpi3 orrery_starpu_mpi4 orrery_starpu_fortran orrery_starpu_hdf5 orrery_scalapack)
  if(TARGET ${target})
    add_dependencies(installed ${target})
  endif()
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Orrery project")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Runs a sequential loop of tasks on every core, GPU and MPI rank. With the orrery command,
the C++ libraries and their headers, the StarPU API and the library for ScaLAPACK programs.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# The StarPU headers include hwloc's and OpenCL's.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libhwloc-dev, ocl-icd-opencl-dev, pkg-config")
if(MPI_FOUND)
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", mpi-default-dev")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "openmpi-bin | mpich")
endif()
include(CPack)
