#pragma once

#include <complex>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <orrery/distribution.hpp>

namespace orrery::io {

/// Both sizes are at least 1, and the dense matrix's bytes as complex numbers of double precision fit an
/// int64_t.
struct MatrixHeader {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  bool symmetric = false;         ///< Stored as one triangle, whose mirror image is its conjugate.
  bool single_precision = false;  ///< Of a binary file.
  bool complex = false;

  bool operator==(const MatrixHeader&) const = default;
};

/// Throws an InputError, at the line if there is one, unless the header keeps MatrixHeader's promises.
void check_shape(const MatrixHeader& header, const std::filesystem::path& file, std::int64_t line = 0);

struct MatrixEntry {
  std::int64_t row = 0;   ///< From 0.
  std::int64_t col = 0;   ///< From 0.
  double value = 0;       ///< Finite.
  std::int64_t line = 0;  ///< 0 where the format has no lines.
  double imaginary = 0;   ///< Finite.
};

/// Returns the entry of a binary file, or throws an InputError if it is not finite.
MatrixEntry finite(const MatrixEntry& entry, const std::filesystem::path& file);

/// Values as a binary file orders them. They need not be finite.
struct DenseBlock {
  DenseBlock(Size size, bool complex, bool column_major)
      : parts(size.rows * size.cols * (complex ? 2 : 1)),
        is_complex{complex},
        down{(column_major ? 1 : size.cols) * (complex ? 2 : 1)},
        across{(column_major ? size.rows : 1) * (complex ? 2 : 1)} {}

  std::complex<double> operator()(std::int64_t i, std::int64_t j) const {
    const double* const first = &parts[i * down + j * across];
    return {first[0], is_complex ? first[1] : 0};
  }

  std::vector<double> parts;
  bool is_complex;
  std::int64_t down;
  std::int64_t across;
};

using EntrySink = std::function<void(std::span<const MatrixEntry>)>;

/// An open matrix file whose header has been read.
class MatrixReader {
 public:
  MatrixReader(const MatrixReader&) = delete;
  MatrixReader& operator=(const MatrixReader&) = delete;
  virtual ~MatrixReader() = default;

  const MatrixHeader& header() const { return header_; }

  /// Streams the entries in batches, in bounded memory, from the start at each call. Positions not given are
  /// zero, and the caller adds repeated ones. A symmetric file gives each entry once, with row >= col. May
  /// throw InputError at any point, even after the last batch.
  virtual void read(const EntrySink& sink) = 0;

  /// Empty, unless `read_block` can be called. Ranks that get the same text see the same file.
  virtual std::string identity() const { return {}; }
  /// Several threads may call it at once.
  virtual DenseBlock read_block(std::int64_t row, std::int64_t col, Size size) const;

  /// After `read`: a doubt about the file, as a message of one line; empty if there is none.
  const std::string& warning() const { return warning_; }

 protected:
  explicit MatrixReader(const MatrixHeader& header) : header_(header) {}
  void set_warning(std::string warning) { warning_ = std::move(warning); }

 private:
  MatrixHeader header_;
  std::string warning_;
};

/// Tells the format by the file's content, and reads what it takes to know the header. Throws InputError,
/// also later if a compressed file unpacks to more than `memory` bytes.
std::unique_ptr<MatrixReader> open_matrix(const std::filesystem::path& path,
                                          std::uint64_t memory = UINT64_MAX);

}  // namespace orrery::io
