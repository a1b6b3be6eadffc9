orrery_test(policies_tests LABEL concurrency
  SOURCES policies_test.cpp task_queue_test.cpp
  LINK orrery_test_support orrery_core_internals orrery_policies_internals)
