orrery_test(files_test LABEL library
  SOURCES delimited_test.cpp market_refusals_test.cpp market_test.cpp matrix_writer_test.cpp mutation_test.cpp npy_test.cpp
    tiled_test.cpp
  LINK Orrery::io orrery_io_internals orrery_linalg_trials orrery_test_support)
if(TARGET PkgConfig::hdf5)
  target_sources(files_test PRIVATE hdf5_test.cpp)
  target_link_libraries(files_test PRIVATE PkgConfig::hdf5)
  target_compile_definitions(files_test PRIVATE WITH_HDF5)
endif()
if(TARGET PkgConfig::zip)
  target_sources(files_test PRIVATE packed_test.cpp)
  target_link_libraries(files_test PRIVATE PkgConfig::zip)
else()
  orrery_skipped_test(PackedFile "it needs zlib and libarchive")
endif()
