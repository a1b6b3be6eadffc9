orrery_test(files_test
  SOURCES market_refusals_test.cpp market_test.cpp matrix_writer_test.cpp npy_test.cpp
  LINK orrery_io Orrery::orrery)
