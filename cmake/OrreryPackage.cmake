# Installs the files that find_package(Orrery) reads.

include(CMakePackageConfigHelpers)

set(orrery_has_mpi OFF)
if(MPI_FOUND)
  set(orrery_has_mpi ON)
endif()
set(orrery_has_cuda OFF)
if(CUDAToolkit_FOUND)
  set(orrery_has_cuda ON)
endif()

set(orrery_package ${PROJECT_BINARY_DIR}/package)
configure_file(${CMAKE_CURRENT_LIST_DIR}/OrreryConfig.cmake.in ${orrery_package}/OrreryConfig.cmake @ONLY)
write_basic_package_version_file(${orrery_package}/OrreryConfigVersion.cmake COMPATIBILITY SameMinorVersion)

set(orrery_package_destination ${CMAKE_INSTALL_LIBDIR}/cmake/Orrery)
install(DIRECTORY ${orrery_package}/ DESTINATION ${orrery_package_destination})
install(EXPORT OrreryTargets NAMESPACE Orrery:: DESTINATION ${orrery_package_destination})
