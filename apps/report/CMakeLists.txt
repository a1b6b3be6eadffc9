# Joins files of render/page/ into a variable, and has CMake run again when one changes.
function(read_page_files variable)
  list(TRANSFORM ARGN PREPEND render/page/)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  foreach(file ${ARGN})
    file(READ ${file} text)
    string(APPEND joined "${text}")
  endforeach()
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()

read_page_files(style page.css)
read_page_files(script format.js data.js widgets.js plot.js verdict.js lane_painter.js timeline_painter.js
  details.js timeline.js timeline_controls.js idle.js traffic.js memory.js kernels.js main.js)
read_page_files(page page.html)
string(REGEX MATCH "^(.*)@data@(.*)$" page "${page}")
set(page_before_data "${CMAKE_MATCH_1}")
set(page_after_data "${CMAKE_MATCH_2}")
string(REPLACE "@style@" "${style}" page_before_data "${page_before_data}")
string(REPLACE "@script@" "${script}" page_after_data "${page_after_data}")
configure_file(render/page_text.cpp.in page_text.cpp @ONLY)

add_library(orrery_report STATIC
  analyse/analysis.cpp
  analyse/bottleneck.cpp
  analyse/causes.cpp
  analyse/caveats.cpp
  analyse/critical_path.cpp
  analyse/holds.cpp
  analyse/idle_time.cpp
  analyse/memory_curves.cpp
  analyse/period.cpp
  analyse/tallies.cpp
  analyse/time_ledger.cpp
  analyse/units.cpp
  analyse/verdict.cpp
  analyse/weights.cpp
  read/event_decoder.cpp
  read/event_parser.cpp
  read/field.cpp
  read/linker.cpp
  read/reader.cpp
  read/texts.cpp
  render/dot.cpp
  render/lanes.cpp
  render/packed_column.cpp
  render/page.cpp
  render/summary_json.cpp
  render/summary_text.cpp
  render/timeline_data.cpp
  report_request.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/page_text.cpp)
orrery_warnings(orrery_report)
target_link_libraries(orrery_report PUBLIC Orrery::io orrery_io_internals PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
