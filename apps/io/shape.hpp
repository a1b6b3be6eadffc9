#pragma once

#include <cstdint>
#include <filesystem>

#include "io/matrix_reader.hpp"

namespace orrery::io {

/// Throws an InputError, at the line if there is one, unless the header keeps MatrixHeader's promises.
void check_shape(const MatrixHeader& header, const std::filesystem::path& file, std::int64_t line = 0);

}  // namespace orrery::io
