#include "io/matrix_reader.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "io/delimited.hpp"
#include "io/hdf5_file.hpp"
#include "io/input_error.hpp"
#include "io/input_file.hpp"
#include "io/market.hpp"
#include "io/npy.hpp"

namespace orrery::io {
namespace {

constexpr std::size_t inspected_bytes = 512;
constexpr std::size_t tar_signature_offset = 257;

struct ForeignFormat {
  std::string_view signature;
  std::string_view refusal;
};

constexpr auto foreign_formats = std::to_array<ForeignFormat>({
    {"BZh", "is compressed with bzip2; unpack it first (bunzip2)"},
    {"\3757zXZ", "is compressed with xz; unpack it first (unxz)"},
    {"MATLAB ", "is a MATLAB MAT file; convert it with scipy.io.loadmat and scipy.io.mmwrite"},
    {"\xff\xfe", "is UTF-16 text; save it as UTF-8 or ASCII"},
    {"\xfe\xff", "is UTF-16 text; save it as UTF-8 or ASCII"},
});

}  // namespace

void check_shape(const MatrixHeader& header, const std::filesystem::path& file, std::int64_t line) {
  constexpr std::int64_t most_values =
      std::numeric_limits<std::int64_t>::max() / sizeof(std::complex<double>);
  const auto refuse = [&](std::string_view cause) {
    throw InputError(file, line, fmt::format("the matrix is {} x {}, {}", header.rows, header.cols, cause));
  };
  if (header.rows < 1 || header.cols < 1) refuse("but both sizes must be at least 1");
  if (header.rows > most_values / header.cols) refuse("which is too large for any memory");
  if (header.symmetric && header.rows != header.cols) refuse("not square, but is declared symmetric");
}

MatrixEntry finite(const MatrixEntry& entry, const std::filesystem::path& file) {
  if (std::isfinite(entry.value) && std::isfinite(entry.imaginary)) return entry;
  const bool is_nan = std::isnan(entry.value) || std::isnan(entry.imaginary);
  throw InputError(
      file, fmt::format("the value in row {}, column {} (counting from 1) is {}; every entry must be finite",
                        entry.row + 1, entry.col + 1, is_nan ? "NaN" : "infinite"));
}

DenseBlock MatrixReader::read_block(std::int64_t /*row*/, std::int64_t /*col*/, Size /*size*/) const {
  throw std::logic_error{"this file can be read only in order"};
}

std::unique_ptr<MatrixReader> open_matrix(const std::filesystem::path& path, std::uint64_t memory) {
  InputFile file{path, memory};
  const std::string start = file.bytes_at(0, inspected_bytes);
  if (start.empty()) throw InputError(path, "is empty");
  if (start.starts_with(hdf5_signature)) return open_hdf5(file);
  if (!file.member().empty())
    throw InputError(path, "only an .npz, zip or HDF5 file has parts to choose from");
  if (start.starts_with(npy_signature)) return open_npy(std::move(file));
  for (const auto& [signature, refusal] : foreign_formats)
    if (start.starts_with(signature)) throw InputError(path, refusal);
  const bool is_binary = start.find('\0') != std::string::npos;
  if (is_binary && start.find("ustar") == tar_signature_offset)
    throw InputError(path, "is a tar archive; unpack it first (tar xf)");
  if (is_binary)
    throw InputError(path, "unknown binary format; expected text in UTF-8 or ASCII, NumPy .npy or HDF5");
  return has_market_banner(file) ? open_market(std::move(file)) : open_delimited(std::move(file));
}

}  // namespace orrery::io
