# Joins files of page/ into a variable, and has CMake run again when one changes.
function(read_page_files variable)
  list(TRANSFORM ARGN PREPEND page/)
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
configure_file(page_text.cpp.in page_text.cpp @ONLY)

add_library(orrery_cli_trace STATIC
  analysis.cpp
  bottleneck.cpp
  caveats.cpp
  critical_path.cpp
  dot.cpp
  event_decoder.cpp
  event_parser.cpp
  field.cpp
  holds.cpp
  idle_time.cpp
  lanes.cpp
  linker.cpp
  memory_curves.cpp
  packed_column.cpp
  page.cpp
  period.cpp
  reader.cpp
  report_request.cpp
  summary_json.cpp
  summary_text.cpp
  tallies.cpp
  texts.cpp
  time_ledger.cpp
  timeline_data.cpp
  units.cpp
  verdict.cpp
  weights.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/page_text.cpp)
orrery_warnings(orrery_cli_trace)
target_link_libraries(orrery_cli_trace PUBLIC orrery_cli_files PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
