#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>

namespace orrery::io {

/// Both sizes are at least 1, and the dense matrix's bytes in double precision fit an int64_t.
struct MatrixHeader {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  bool symmetric = false;         ///< Stored as one triangle.
  bool single_precision = false;  ///< A float32 NumPy array.

  bool operator==(const MatrixHeader&) const = default;
};

/// Throws an InputError, at the line if there is one, unless the header keeps MatrixHeader's promises.
void check_shape(const MatrixHeader& header, const std::filesystem::path& file, std::int64_t line = 0);

struct MatrixEntry {
  std::int64_t row = 0;   ///< From 0.
  std::int64_t col = 0;   ///< From 0.
  double value = 0;       ///< Finite.
  std::int64_t line = 0;  ///< 0 where the format has no lines.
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

  /// After `read`: a doubt about the file, as a message of one line; empty if there is none.
  const std::string& warning() const { return warning_; }

 protected:
  explicit MatrixReader(const MatrixHeader& header) : header_(header) {}
  void set_warning(std::string warning) { warning_ = std::move(warning); }

 private:
  MatrixHeader header_;
  std::string warning_;
};

/// Tells the format by the file's content, and reads what it takes to know the header. Throws InputError.
std::unique_ptr<MatrixReader> open_matrix(const std::filesystem::path& path);

}  // namespace orrery::io
