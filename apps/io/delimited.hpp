// Tables of numbers as text, with one row of the matrix on each line.
#pragma once

#include <memory>

#include "io/input_file.hpp"
#include "io/matrix_reader.hpp"

namespace orrery::io {

/// Reads the whole file once, to count its rows.
std::unique_ptr<MatrixReader> open_delimited(InputFile file);

}  // namespace orrery::io
