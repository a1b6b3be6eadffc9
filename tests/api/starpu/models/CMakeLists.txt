starpu_test(starpu_models_tests
  SOURCES bound_test.cpp perfmodel_test.cpp profiling_test.cpp support_test.cpp)
