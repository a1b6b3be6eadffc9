#include "io/hdf5_file.hpp"
#include "io/input_error.hpp"

namespace orrery::io {

void require_hdf5(const std::filesystem::path& path) {
  throw InputError(path, "is an HDF5 file, and Orrery was built without that library; use a .npy file");
}

std::unique_ptr<MatrixReader> open_hdf5(const InputFile& file) {
  require_hdf5(file.path());
  return nullptr;
}

std::int64_t create_hdf5(const std::filesystem::path& /*temporary*/, const MatrixHeader& /*header*/,
                         const std::filesystem::path& path) {
  require_hdf5(path);
  return 0;
}

}  // namespace orrery::io
