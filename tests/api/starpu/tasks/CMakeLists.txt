starpu_test(starpu_task_tests LABEL concurrency
  SOURCES dependency_test.cpp insert_test.cpp misuse_test.cpp settings_test.cpp task_test.cpp)
