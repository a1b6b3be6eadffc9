find_package(GTest REQUIRED)
include(GoogleTest)

# orrery_test(NAME SOURCES ... LINK ... [LABEL label]) builds one GoogleTest program and registers its tests.
# The label "concurrency" selects the tests that CI also runs under the sanitizers.
function(orrery_test name)
  cmake_parse_arguments(ARG "" "LABEL" "SOURCES;LINK" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  orrery_warnings(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE ${ARG_LINK} GTest::gmock_main)
  if(NOT ARG_LABEL)
    set(ARG_LABEL functional)
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES TIMEOUT 180 LABELS ${ARG_LABEL})
  if(ARG_LABEL STREQUAL "concurrency")
    add_dependencies(concurrency_tests ${name})
  endif()
endfunction()
add_custom_target(concurrency_tests)

foreach(folder core devices models policies mpi api apps/linalg apps/cli apps/cli/files)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
