# starpu_test(NAME SOURCES ... [LINK ...]) is an orrery_test of the C API, with the label "starpu".
add_custom_target(starpu_tests)
function(starpu_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  orrery_test(${name} SOURCES ${ARG_SOURCES} LINK orrery_starpu ${ARG_LINK} LABEL starpu)
  add_dependencies(starpu_tests ${name})
endfunction()

file(GLOB areas CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(area ${areas})
  cmake_path(GET area PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
