#pragma once

#include <memory>

#include "io/input_file.hpp"
#include "io/matrix_reader.hpp"

namespace orrery::io {

/// Reads the header of a NumPy file, and checks the file's size against it.
std::unique_ptr<MatrixReader> open_npy(InputFile file);

}  // namespace orrery::io
