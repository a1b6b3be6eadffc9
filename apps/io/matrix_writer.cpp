#include "io/matrix_writer.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <array>
#include <bit>
#include <charconv>
#include <stdexcept>

#include "io/npy.hpp"

namespace orrery::io {
namespace {

constexpr std::size_t bytes_per_write = std::size_t{1} << 18;

template <typename Real>
void append_bytes(std::string& bytes, Real value) {
  bytes.append(std::bit_cast<std::array<char, sizeof(Real)>>(value).data(), sizeof(Real));
}

}  // namespace

MatrixWriter::MatrixWriter(const std::filesystem::path& path, std::int64_t rows, std::int64_t cols,
                           bool single_precision)
    : file_(path),
      npy_(::strcasecmp(path.extension().c_str(), ".npy") == 0),
      single_precision_(single_precision),
      missing_values_(rows * cols),
      pending_(npy_ ? format_npy_header(rows, cols, single_precision)
                    : fmt::format("%%MatrixMarket matrix array real general\n{} {}\n", rows, cols)) {}

void MatrixWriter::append(std::span<const double> values) {
  if (std::ssize(values) > missing_values_) throw std::logic_error("more values than the matrix holds");
  missing_values_ -= std::ssize(values);
  for (const double value : values) {
    if (!npy_)
      append_text(value);
    else if (single_precision_)
      append_bytes(pending_, static_cast<float>(value));
    else
      append_bytes(pending_, value);
    if (pending_.size() >= bytes_per_write) flush();
  }
}

void MatrixWriter::commit() {
  if (missing_values_ > 0) throw std::logic_error("fewer values than the matrix holds");
  flush();
  file_.commit();
}

void MatrixWriter::append_text(double value) {
  // Readers parse text as double, and a float's own shortest digits would give them a different number.
  const double stored = single_precision_ ? static_cast<float>(value) : value;
  std::array<char, 32> digits{};
  pending_.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), stored).ptr);
  pending_ += '\n';
}

void MatrixWriter::flush() {
  file_.write(pending_);
  pending_.clear();
}

}  // namespace orrery::io
