orrery_test(checkpoint_tests LABEL concurrency
  SOURCES cut_test.cpp folder_test.cpp kinds_test.cpp
  LINK orrery_checkpoint_internals orrery_linalg orrery_test_support)
set_source_files_properties(folder_test.cpp PROPERTIES
  COMPILE_DEFINITIONS "SAMPLES=\"${CMAKE_CURRENT_SOURCE_DIR}/samples\"")
