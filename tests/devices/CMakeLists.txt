orrery_test(devices_tests
  SOURCES sharing_test.cpp simulated_device_test.cpp topology_test.cpp
  LINK orrery_core_internals orrery_devices_internals)
