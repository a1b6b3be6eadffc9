#include "io/underflows.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "io/input_error.hpp"

namespace orrery::io {
namespace {

bool is_in_single_range(double value) { return std::abs(value) >= std::numeric_limits<float>::min(); }
double larger_part(const MatrixEntry& entry) {
  return std::abs(entry.value) >= std::abs(entry.imaginary) ? entry.value : entry.imaginary;
}

}  // namespace

bool Underflows::loses_digits(double value) {
  return !is_in_single_range(value) && static_cast<float>(value) != value;
}

Underflows::Underflows(std::string path, const MatrixHeader& header)
    : path_{std::move(path)}, header_{header}, rows_(header.rows), cols_(header.cols) {}

void Underflows::note(std::span<const MatrixEntry> entries) {
  for (const MatrixEntry& entry : entries) {
    if (is_in_single_range(larger_part(entry))) {
      rows_[entry.row] = cols_[entry.col] = true;
      if (header_.symmetric) rows_[entry.col] = cols_[entry.row] = true;
    } else if (loses_digits(larger_part(entry)) && count_++ == 0) {
      first_ = entry;
    }
  }
}

void Underflows::require_negligible(MatrixReader& reader) const {
  if (!first_) return;
  reader.read([&](std::span<const MatrixEntry> entries) {
    for (const MatrixEntry& entry : entries) {
      if (!loses_digits(larger_part(entry))) continue;
      // A vector is judged as a whole.
      const bool in_row = rows_[entry.row];
      const bool in_col = cols_[entry.col];
      if (header_.rows == 1 || header_.cols == 1 ? in_row || in_col : in_row && in_col) continue;
      throw InputError{
          path_, entry.line,
          fmt::format("entry ({}, {}) is {}, which underflows single precision, as does its whole {}; "
                      "scale the matrix, or use double precision",
                      entry.row + 1, entry.col + 1, larger_part(entry), in_col ? "row" : "column")};
    }
  });
}

std::string Underflows::warning() const {
  if (!first_) return {};
  return InputError{
      path_, first_->line,
      fmt::format("entry ({}, {}) is {}, which underflows single precision and becomes {} ({} such in all)",
                  first_->row + 1, first_->col + 1, larger_part(*first_),
                  static_cast<float>(larger_part(*first_)), count_)}
      .what();
}

}  // namespace orrery::io
