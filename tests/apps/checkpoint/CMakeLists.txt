orrery_test(checkpoint_tests LABEL library
  SOURCES cut_test.cpp field_test.cpp folder_test.cpp kinds_test.cpp resumable_test.cpp
  LINK orrery_checkpoint_internals Orrery::checkpoint Orrery::linalg orrery_test_support)
target_compile_definitions(checkpoint_tests PRIVATE "SAMPLES=\"${CMAKE_CURRENT_SOURCE_DIR}/samples\"")

# A program of its own, since it replaces pread and flock.
orrery_test(checkpoint_safety_tests SOURCES safety_test.cpp LINK Orrery::checkpoint orrery_test_support)
