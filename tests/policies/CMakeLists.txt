orrery_test(policies_tests LABEL concurrency
  SOURCES buckets_test.cpp custom_test.cpp domains_test.cpp groups_test.cpp learning_test.cpp
    parallel_test.cpp policies_test.cpp task_queue_test.cpp
  LINK orrery_test_support orrery_core_internals orrery_devices_internals orrery_policies_internals)
