#include "io/npy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "io/entry_batcher.hpp"
#include "io/input_error.hpp"

namespace orrery::io {
namespace {

constexpr std::int64_t values_per_read = 32768;

template <typename Number>
void decode(std::span<const char> stored, std::endian byte_order, double* numbers) {
  for (std::size_t at = 0; at < stored.size(); at += sizeof(Number)) {
    std::array<char, sizeof(Number)> bytes{};
    std::copy_n(&stored[at], bytes.size(), bytes.begin());
    if (byte_order != std::endian::native) std::ranges::reverse(bytes);
    *numbers++ = static_cast<double>(std::bit_cast<Number>(bytes));
  }
}

template <typename Number>
constexpr NpyType npy_type(std::string_view name) {
  return {name, static_cast<std::int64_t>(sizeof(Number)) * (name.starts_with('c') ? 2 : 1), decode<Number>};
}

constexpr std::array npy_types{
    npy_type<double>("f8"),        npy_type<float>("f4"),         npy_type<std::int64_t>("i8"),
    npy_type<std::int32_t>("i4"),  npy_type<std::int16_t>("i2"),  npy_type<std::int8_t>("i1"),
    npy_type<std::uint64_t>("u8"), npy_type<std::uint32_t>("u4"), npy_type<std::uint16_t>("u2"),
    npy_type<std::uint8_t>("u1"),  npy_type<std::uint8_t>("b1"),  npy_type<double>("c16"),
    npy_type<float>("c8")};

class NpyReader final : public MatrixReader {
 public:
  NpyReader(InputFile file, const NpyHeader& npy)
      : MatrixReader(npy.matrix), file_(std::move(file)), npy_(npy) {}

  void read(const EntrySink& sink) override {
    EntryBatcher batcher{sink};
    MatrixEntry entry;
    std::vector<char> bytes;
    const std::int64_t values = header().rows * header().cols;
    for (std::int64_t first = 0; first < values; first += values_per_read) {
      const std::int64_t count = std::min(values_per_read, values - first);
      DenseBlock run{{count, 1}, header().complex, true};
      read_values(first, count, bytes, run.parts.data());
      for (std::int64_t at = 0; at < count; ++at, advance(entry))
        batcher.add(finite({entry.row, entry.col, run(at, 0).real(), 0, run(at, 0).imag()}, file_.path()));
    }
    // This also reaches the checksum of a compressed file.
    if (!file_.bytes_at(npy_.size + values * npy_.type->bytes, 1).empty())
      throw InputError(file_.path(), "the file is longer than its one array");
    batcher.flush();
  }

  std::string identity() const override { return file_.identity(); }

  DenseBlock read_block(std::int64_t row, std::int64_t col, Size size) const override {
    DenseBlock block{size, header().complex, npy_.column_major};
    // A line is a column or a row, whichever is contiguous.
    const std::int64_t whole_line = npy_.column_major ? header().rows : header().cols;
    const std::int64_t first = npy_.column_major ? row + col * whole_line : col + row * whole_line;
    auto [length, lines] = npy_.column_major ? size : Size{size.cols, size.rows};
    if (length == whole_line) length *= std::exchange(lines, 1);
    std::vector<char> bytes;
    for (std::int64_t line = 0; line < lines; ++line)
      read_values(first + line * whole_line, length, bytes,
                  &block.parts[line * length * (header().complex ? 2 : 1)]);
    return block;
  }

 private:
  void read_values(std::int64_t first, std::int64_t count, std::vector<char>& room, double* numbers) const {
    room.resize(count * npy_.type->bytes);
    if (file_.read(npy_.size + first * npy_.type->bytes, room) < room.size())
      throw InputError(file_.path(), "the file is cut short: it ends before its last value");
    npy_.type->decode(room, npy_.byte_order, numbers);
  }

  void advance(MatrixEntry& entry) const {
    if (npy_.column_major && ++entry.row == header().rows) entry = {.row = 0, .col = entry.col + 1};
    if (!npy_.column_major && ++entry.col == header().cols) entry = {.row = entry.row + 1, .col = 0};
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
