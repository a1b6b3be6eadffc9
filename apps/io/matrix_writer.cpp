#include "io/matrix_writer.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <stdexcept>

#include "io/hdf5_file.hpp"
#include "io/input_error.hpp"
#include "io/line_reader.hpp"
#include "io/npy.hpp"

namespace orrery::io {
namespace {

constexpr std::size_t bytes_per_write = std::size_t{1} << 18;

template <typename Real>
void append_bytes(std::string& bytes, Real value) {
  bytes.append(std::bit_cast<std::array<char, sizeof(Real)>>(value).data(), sizeof(Real));
}

}  // namespace

OutputFormat output_format(const std::filesystem::path& path) {
  const std::string ending = lowercase(path.extension().native());
  for (const std::string_view other : {".npz", ".zip", ".gz", ".bz2", ".xz", ".mat", ".xlsx"}) {
    if (ending == other)
      throw InputError(path,
                       fmt::format("Orrery does not write {} files; use .npy, .h5, .csv or .mtx", other));
  }
  if (ending.starts_with(".h5:") || ending.starts_with(".hdf5:") || ending.starts_with(".npz:"))
    throw InputError(path, "an output is a whole file, and takes no :NAME");
  if (ending == ".h5" || ending == ".hdf5") return OutputFormat::hdf5;
  if (ending == ".csv") return OutputFormat::csv;
  return ending == ".npy" ? OutputFormat::npy : OutputFormat::market;
}

MatrixWriter::MatrixWriter(const std::filesystem::path& path, std::int64_t rows, std::int64_t cols,
                           bool single_precision, bool complex)
    : path_{path},
      file_{path},
      format_{output_format(path)},
      header_{rows, cols, false, single_precision, complex},
      all_numbers_{rows * cols * (complex ? 2 : 1)} {
  if (format_ != OutputFormat::hdf5) return;
  require_hdf5(path);
  if (!has_places()) throw InputError(path, "cannot write: HDF5 needs a regular file");
}

bool MatrixWriter::has_places() const {
  return (format_ == OutputFormat::npy || format_ == OutputFormat::hdf5) && file_.is_regular();
}

void MatrixWriter::start() {
  if (format_ == OutputFormat::hdf5) file_.seek(create_hdf5(file_.temporary_name(), header_, path_));
  if (format_ == OutputFormat::npy)
    file_.write(format_npy_header(header_.rows, header_.cols, header_.single_precision, header_.complex));
  if (format_ == OutputFormat::market) {
    pending_ = fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n",
                           header_.complex ? "complex" : "real", header_.rows, header_.cols);
  }
}

std::int64_t MatrixWriter::lay_out() {
  start();
  numbers_ = all_numbers_;
  return file_.reserve(all_numbers_ *
                       static_cast<std::int64_t>(header_.single_precision ? sizeof(float) : sizeof(double)));
}

void MatrixWriter::append(std::span<const double> numbers) {
  if (std::ssize(numbers) > all_numbers_ - numbers_)
    throw std::logic_error("more values than the matrix holds");
  for (const double number : numbers) {
    if (numbers_ == 0) start();
    if (format_ == OutputFormat::market || format_ == OutputFormat::csv)
      append_text(number);
    else if (header_.single_precision)
      append_bytes(pending_, static_cast<float>(number));
    else
      append_bytes(pending_, number);
    ++numbers_;
    if (pending_.size() >= bytes_per_write) flush();
  }
}

void MatrixWriter::commit() {
  if (numbers_ < all_numbers_) throw std::logic_error("fewer values than the matrix holds");
  flush();
  file_.commit();
}

void MatrixWriter::append_text(double number) {
  // Readers parse text as double, and a float's own shortest digits would give them a different number.
  const double stored = header_.single_precision ? static_cast<float>(number) : number;
  std::array<char, 32> digits{};
  const std::string_view text{digits.data(),
                              std::to_chars(digits.data(), digits.data() + digits.size(), stored).ptr};
  const bool is_imaginary = header_.complex && numbers_ % 2 == 1;
  if (format_ == OutputFormat::market) {
    (pending_ += text) += header_.complex && !is_imaginary ? ' ' : '\n';
    return;
  }
  if (is_imaginary && !std::signbit(stored)) pending_ += '+';
  pending_ += text;
  // A row of whole numbers could be taken for column names, or for the sizes of a sparse matrix.
  if (text.find_first_not_of("-0123456789") == text.npos) pending_ += ".0";
  if (is_imaginary) pending_ += 'j';
  if (header_.complex && !is_imaginary) return;
  pending_ += (numbers_ + 1) % (all_numbers_ / header_.rows) == 0 ? '\n' : ',';
}

void MatrixWriter::flush() {
  file_.write(pending_);
  pending_.clear();
}

}  // namespace orrery::io
