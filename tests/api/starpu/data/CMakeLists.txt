starpu_test(starpu_data
  SOURCES
    accelerator_test.cpp
    acquire_test.cpp
    handle_test.cpp
    lifetime_test.cpp
    memory_test.cpp
    own_interface_test.cpp
    partition_test.cpp
    reduction_test.cpp)

if(TARGET orrery_starpu_hdf5)
  starpu_test(starpu_hdf5_tests SOURCES hdf5_test.cpp LINK orrery_starpu_hdf5)
endif()
