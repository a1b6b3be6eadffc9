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

template <typename Number>
double decode(const char* stored, std::endian byte_order) {
  std::array<char, sizeof(Number)> bytes{};
  if (byte_order == std::endian::native)
    std::copy_n(stored, bytes.size(), bytes.begin());
  else
    std::copy_n(stored, bytes.size(), bytes.rbegin());
  return static_cast<double>(std::bit_cast<Number>(bytes));
}

template <typename Number>
constexpr NpyType npy_type(std::string_view name) {
  return {name, sizeof(Number), decode<Number>};
}

constexpr std::array npy_types{
    npy_type<double>("f8"),        npy_type<float>("f4"),         npy_type<std::int64_t>("i8"),
    npy_type<std::int32_t>("i4"),  npy_type<std::int16_t>("i2"),  npy_type<std::int8_t>("i1"),
    npy_type<std::uint64_t>("u8"), npy_type<std::uint32_t>("u4"), npy_type<std::uint16_t>("u2"),
    npy_type<std::uint8_t>("u1"),  npy_type<std::uint8_t>("b1")};

class NpyReader final : public MatrixReader {
 public:
  NpyReader(InputFile file, const NpyHeader& npy)
      : MatrixReader(npy.matrix), file_(std::move(file)), npy_(npy) {}

  void read(const EntrySink& sink) override {
    const std::int64_t width = npy_.type->bytes;
    EntryBatcher batcher{sink};
    MatrixEntry entry;
    std::vector<char> bytes;
    const std::int64_t values = header().rows * header().cols;
    for (std::int64_t first = 0; first < values; first += values_per_read) {
      bytes.resize(std::min(values_per_read, values - first) * width);
      if (file_.read(npy_.size + first * width, bytes) < bytes.size())
        throw InputError(file_.path(), "the file is cut short: it ends before its last value");
      for (std::size_t offset = 0; offset < bytes.size(); offset += width) {
        entry.value = npy_.type->decode(&bytes[offset], npy_.byte_order);
        if (!std::isfinite(entry.value)) refuse_value(entry);
        batcher.add(entry);
        advance(entry);
      }
    }
    // This also reaches the checksum of a compressed file.
    if (!file_.bytes_at(npy_.size + values * width, 1).empty())
      throw InputError(file_.path(), "the file is longer than its one array");
    batcher.flush();
  }

 private:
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

const NpyType* find_npy_type(std::string_view name) {
  const auto* const found = std::ranges::find(npy_types, name, &NpyType::name);
  return found != npy_types.end() ? found : nullptr;
}

std::unique_ptr<MatrixReader> open_npy(InputFile file) {
  const NpyHeader npy = read_npy_header(file);
  const MatrixHeader& matrix = npy.matrix;
  const std::int64_t needed = matrix.rows * matrix.cols * npy.type->bytes;
  const std::int64_t present = file.size() ? *file.size() - npy.size : needed;
  if (present != needed)
    throw InputError(file.path(),
                     fmt::format("the file is {}: {} x {} values take {} bytes, but {} follow the header",
                                 present < needed ? "cut short" : "longer than its one array", matrix.rows,
                                 matrix.cols, needed, present));
  return std::make_unique<NpyReader>(std::move(file), npy);
}

}  // namespace orrery::io
