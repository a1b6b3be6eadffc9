# Matrix Market, NumPy and delimited text files.
add_library(orrery_io STATIC
  delimited_reader.cpp
  fields.cpp
  input_error.cpp
  input_file.cpp
  last_value.cpp
  line_reader.cpp
  market_entries.cpp
  market_header.cpp
  market_reader.cpp
  matrix_reader.cpp
  matrix_writer.cpp
  npy_header.cpp
  npy_reader.cpp
  numbers.cpp
  output_file.cpp
  triangle_clashes.cpp
  value_parser.cpp)
orrery_warnings(orrery_io)
target_compile_features(orrery_io PUBLIC cxx_std_20)
target_include_directories(orrery_io PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(orrery_io PUBLIC Orrery::orrery PRIVATE fmt::fmt)

pkg_check_modules(zip QUIET IMPORTED_TARGET GLOBAL zlib libarchive)
if(zip_FOUND)
  target_sources(orrery_io PRIVATE unpacker.cpp)
  target_link_libraries(orrery_io PRIVATE PkgConfig::zip)
else()
  target_sources(orrery_io PRIVATE no_unpacker.cpp)
endif()
