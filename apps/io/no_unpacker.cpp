#include "io/input_error.hpp"
#include "io/unpacker.hpp"

namespace orrery::io {

std::unique_ptr<Unpacker> open_gzip(const std::filesystem::path& path) {
  throw InputError(
      path, "is compressed with gzip, and Orrery was built without zlib and libarchive; unpack it first");
}

std::unique_ptr<Unpacker> open_zip(const std::filesystem::path& path, const std::string& /*member*/) {
  throw InputError(
      path, "is a zip or .npz archive, and Orrery was built without zlib and libarchive; unzip it first");
}

}  // namespace orrery::io
