starpu_test(starpu_scheduling_tests
  SOURCES contexts_test.cpp parallel_test.cpp policies_test.cpp workers_test.cpp)
find_package(OpenMP QUIET COMPONENTS CXX)
if(OpenMP_CXX_FOUND AND NOT ORRERY_SANITIZE)
  target_link_libraries(starpu_scheduling_tests PRIVATE OpenMP::OpenMP_CXX)
endif()
