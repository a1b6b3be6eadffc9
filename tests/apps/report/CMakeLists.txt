add_library(orrery_trace_builder STATIC trace_builder.cpp)
orrery_warnings(orrery_trace_builder)
target_include_directories(orrery_trace_builder PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(orrery_trace_builder PUBLIC orrery_report Orrery::orrery nlohmann_json::nlohmann_json)

orrery_test(report_tests
  SOURCES analysis_test.cpp dot_test.cpp idle_time_test.cpp reader_test.cpp refusals_test.cpp request_test.cpp
    verdict_test.cpp
  LINK orrery_trace_builder)
set_source_files_properties(reader_test.cpp PROPERTIES
  COMPILE_DEFINITIONS "SAMPLES=\"${CMAKE_CURRENT_SOURCE_DIR}/samples\"")

orrery_test(bottleneck_tests SOURCES bottlenecks_test.cpp
  LINK orrery_report orrery_test_support orrery_devices_internals orrery_core_internals)

orrery_test(report_page_tests SOURCES browser.cpp page_test.cpp ../cli/process.cpp LINK orrery_trace_builder)
