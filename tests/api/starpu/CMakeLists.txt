# starpu_test(NAME SOURCES ... [LINK ...] [LABEL label]) is an orrery_test of the C API.
function(starpu_test name)
  cmake_parse_arguments(ARG "" "LABEL" "SOURCES;LINK" ${ARGN})
  orrery_test(${name} SOURCES ${ARG_SOURCES} LINK orrery_starpu ${ARG_LINK} LABEL ${ARG_LABEL})
endfunction()

file(GLOB areas CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(area ${areas})
  cmake_path(GET area PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
