#pragma once

#include <memory>

#include "files/input_file.hpp"
#include "files/matrix_reader.hpp"

namespace orrery::cli {

/// Reads the header of a NumPy file, and checks the file's size against it.
std::unique_ptr<MatrixReader> open_npy(InputFile file);

}  // namespace orrery::cli
