#include "io/npy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "io/entry_batcher.hpp"
#include "io/input_error.hpp"

namespace orrery::io {
namespace {

constexpr std::int64_t values_per_read = 32768;

template <typename Real>
Real decode(const char* stored, std::endian byte_order) {
  std::array<char, sizeof(Real)> bytes{};
  if (byte_order == std::endian::native)
    std::copy_n(stored, bytes.size(), bytes.begin());
  else
    std::copy_n(stored, bytes.size(), bytes.rbegin());
  return std::bit_cast<Real>(bytes);
}

class NpyReader final : public MatrixReader {
 public:
  NpyReader(InputFile file, const NpyHeader& npy)
      : MatrixReader(npy.matrix), file_(std::move(file)), npy_(npy) {}

  void read(const EntrySink& sink) override {
    if (header().single_precision)
      read_values<float>(sink);
    else
      read_values<double>(sink);
  }

 private:
  template <typename Real>
  void read_values(const EntrySink& sink) const {
    EntryBatcher batcher{sink};
    MatrixEntry entry;
    std::vector<char> bytes;
    const std::int64_t values = header().rows * header().cols;
    for (std::int64_t first = 0; first < values; first += values_per_read) {
      bytes.resize(std::min(values_per_read, values - first) * sizeof(Real));
      if (file_.read(npy_.size + first * sizeof(Real), bytes) < bytes.size())
        throw InputError(file_.path(), "the file was cut short while it was being read");
      for (std::size_t offset = 0; offset < bytes.size(); offset += sizeof(Real)) {
        entry.value = decode<Real>(&bytes[offset], npy_.byte_order);
        if (!std::isfinite(entry.value)) refuse_value(entry);
        batcher.add(entry);
        advance(entry);
      }
    }
    batcher.flush();
  }

  void advance(MatrixEntry& entry) const {
    if (npy_.column_major && ++entry.row == header().rows) entry = {.row = 0, .col = entry.col + 1};
    if (!npy_.column_major && ++entry.col == header().cols) entry = {.row = entry.row + 1, .col = 0};
  }

  [[noreturn]] void refuse_value(MatrixEntry entry) const {
    throw InputError(
        file_.path(),
        fmt::format("the value in row {}, column {} (counting from 1) is {}; every entry must be finite",
                    entry.row + 1, entry.col + 1, std::isnan(entry.value) ? "NaN" : "infinite"));
  }

  InputFile file_;
  NpyHeader npy_;
};

}  // namespace

std::unique_ptr<MatrixReader> open_npy(InputFile file) {
  const NpyHeader npy = read_npy_header(file);
  const MatrixHeader& matrix = npy.matrix;
  const std::int64_t needed =
      matrix.rows * matrix.cols * (matrix.single_precision ? sizeof(float) : sizeof(double));
  const std::int64_t present = file.size() - npy.size;
  if (present != needed)
    throw InputError(file.path(),
                     fmt::format("the file is {}: {} x {} values take {} bytes, but {} follow the header",
                                 present < needed ? "cut short" : "longer than its one array", matrix.rows,
                                 matrix.cols, needed, present));
  return std::make_unique<NpyReader>(std::move(file), npy);
}

}  // namespace orrery::io
