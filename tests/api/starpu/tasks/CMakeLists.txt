starpu_test(starpu_task_tests
  SOURCES dependency_test.cpp insert_test.cpp misuse_test.cpp plain_insert_test.cpp settings_test.cpp task_test.cpp
    threads_test.cpp trace_test.cpp
  LINK nlohmann_json::nlohmann_json)
