orrery_test(api_tests LABEL concurrency
  SOURCES random_graph_test.cpp
  LINK orrery_test_support)
