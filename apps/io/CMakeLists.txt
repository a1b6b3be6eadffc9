orrery_layer(io
  accumulator.cpp
  asymmetry.cpp
  delimited_reader.cpp
  fields.cpp
  input_error.cpp
  input_file.cpp
  last_value.cpp
  line_reader.cpp
  load.cpp
  market_entries.cpp
  market_header.cpp
  market_reader.cpp
  matrix_reader.cpp
  matrix_writer.cpp
  npy_header.cpp
  npy_reader.cpp
  numbers.cpp
  output_file.cpp
  save.cpp
  triangle_clashes.cpp
  underflows.cpp
  value_parser.cpp)
target_include_directories(orrery_io_internals INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(orrery_io PUBLIC Orrery::linalg PRIVATE fmt::fmt PkgConfig::libxxhash)
orrery_builds_on(orrery_io linalg)

pkg_check_modules(zip QUIET IMPORTED_TARGET GLOBAL zlib libarchive)
if(zip_FOUND)
  target_sources(orrery_io PRIVATE unpacker.cpp)
  target_link_libraries(orrery_io PRIVATE PkgConfig::zip)
else()
  target_sources(orrery_io PRIVATE no_unpacker.cpp)
endif()

if(TARGET PkgConfig::hdf5)
  target_sources(orrery_io PRIVATE hdf5_file.cpp)
  target_link_libraries(orrery_io PRIVATE PkgConfig::hdf5)
else()
  target_sources(orrery_io PRIVATE no_hdf5.cpp)
endif()

orrery_library(io DESCRIPTION "Tiled matrices from and to files" LAYERS io BUILDS_ON linalg)
