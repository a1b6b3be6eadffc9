#pragma once

#include <memory>

#include "files/input_file.hpp"
#include "files/matrix_reader.hpp"

namespace orrery::cli {

/// Reads the header of a Matrix Market file.
std::unique_ptr<MatrixReader> open_market(InputFile file);

}  // namespace orrery::cli
