// HDF5 files, where Orrery is built with that library. Failures are InputErrors.
#pragma once

#include <memory>

#include "io/input_file.hpp"
#include "io/matrix_reader.hpp"

namespace orrery::io {

inline constexpr std::string_view hdf5_signature = "\x89HDF";

/// Opens the dataset that the file's name selects, or else its only matrix.
std::unique_ptr<MatrixReader> open_hdf5(const InputFile& file);

/// Throws, naming the file, if there is no such library.
void require_hdf5(const std::filesystem::path& path);
/// Makes `temporary` a file with one contiguous dataset of zeros, and returns the offset of its values.
/// Messages name `path`.
std::int64_t create_hdf5(const std::filesystem::path& temporary, const MatrixHeader& header,
                         const std::filesystem::path& path);

}  // namespace orrery::io
