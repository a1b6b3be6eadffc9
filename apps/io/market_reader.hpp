#pragma once

#include <memory>

#include "io/input_file.hpp"
#include "io/matrix_reader.hpp"

namespace orrery::io {

/// Reads the header of a Matrix Market file.
std::unique_ptr<MatrixReader> open_market(InputFile file);

}  // namespace orrery::io
