orrery_test(core_tests LABEL concurrency
  SOURCES event_count_test.cpp device_stager_test.cpp event_loop_test.cpp eviction_test.cpp graph_test.cpp pool_test.cpp settings_test.cpp
  LINK orrery_core_internals orrery_devices_internals)
