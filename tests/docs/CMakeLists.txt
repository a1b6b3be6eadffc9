# listings.awk says what becomes of each listing in the manual. The parts of programs are included by the tests here.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages} listings.awk)
set(listings ${CMAKE_CURRENT_BINARY_DIR}/listings)
file(REMOVE_RECURSE ${listings})

foreach(page ${pages})
  cmake_path(GET page STEM name)
  file(MAKE_DIRECTORY ${listings}/${name})
  execute_process(COMMAND awk -v folder=${listings}/${name} -f ${CMAKE_CURRENT_SOURCE_DIR}/listings.awk ${page}
    COMMAND_ERROR_IS_FATAL ANY)
  file(GLOB found ${listings}/${name}/*)
  if(NOT found)
    continue()
  elseif(NOT ORRERY_HAS_OPEN_MPI OR (name STREQUAL "scalapack" AND NOT ORRERY_SCALAPACK))
    orrery_skipped_test(Manual.${name} "the manual's commands are for Open MPI and ScaLAPACK")
    continue()
  elseif(name STREQUAL "python" AND NOT ORRERY_PYTHON)
    orrery_skipped_test(Manual.${name} "ORRERY_PYTHON is off")
    continue()
  endif()
  add_test(NAME Manual.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/follow.sh ${page} ${installed_prefix})
  set_tests_properties(Manual.${name} PROPERTIES TIMEOUT 300 LABELS manual SKIP_RETURN_CODE 77
    FIXTURES_REQUIRED installed ENVIRONMENT "${orrery_mpi_environment};EXAMPLE=$<TARGET_FILE:example_heat>")
endforeach()
if(ORRERY_PYTHON)
  cmake_path(GET Python_EXECUTABLE PARENT_PATH python_folder)
  set_tests_properties(Manual.python PROPERTIES
    ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${python_folder};PYTHONPATH=set:${PROJECT_BINARY_DIR}/python")
endif()

add_test(NAME Manual.InstalledLinksLeadToFiles
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/links.sh ${installed_prefix}/${CMAKE_INSTALL_DATAROOTDIR}/doc/orrery)
set_tests_properties(Manual.InstalledLinksLeadToFiles PROPERTIES TIMEOUT 60 LABELS manual FIXTURES_REQUIRED installed)

# These use the shared libraries, as a reader's program does.
orrery_test(listings_tests LABEL manual
  SOURCES api_test.cpp cluster_test.cpp data_test.cpp scheduling_test.cpp uneven_test.cpp
  LINK Orrery::mpi Orrery::linalg Orrery::checkpoint)
target_include_directories(listings_tests SYSTEM PRIVATE ${listings})
target_compile_definitions(listings_tests PRIVATE
  LISTINGS="${listings}" TEST_POCL_CACHE="${PROJECT_BINARY_DIR}/tests/pocl")
if(MPI_FOUND)
  orrery_mpi_test(Listings.OnThreeRanks RANKS 3 COMMAND listings_tests --gtest_filter=ListingsOnRanks.*)
endif()
