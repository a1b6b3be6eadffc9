orrery_test(models_tests
  SOURCES learner_test.cpp regression_test.cpp store_test.cpp
  LINK orrery_test_support  orrery_core_internals orrery_models_internals)
target_compile_definitions(models_tests PRIVATE SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
