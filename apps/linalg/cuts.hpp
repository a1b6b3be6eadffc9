#pragma once

#include <cstdint>
#include <vector>

#include <orrery/linalg/form.hpp>

namespace orrery::linalg {

/// Rows or columns of pieces, or the steps of an algorithm.
struct Range {
  std::int64_t first;
  std::int64_t end;

  bool has(std::int64_t index) const { return first <= index && index < end; }
  std::int64_t first_after(std::int64_t index) const { return first > index ? first : index + 1; }
};

/// Divides the rows, or the columns, of a view into runs. An algorithm cuts a dimension wherever a tile of
/// any matrix with that dimension ends. So each *piece* that it works on lies within one tile, however the
/// matrices are tiled and wherever their views start.
class Cuts {
 public:
  /// At the ends of tiles of length `tile`, the first of which starts `offset` entries before the view.
  Cuts(std::int64_t size, std::int64_t tile, std::int64_t offset);

  std::int64_t count() const { return std::ssize(bounds_) - 1; }
  std::int64_t size() const { return bounds_.back(); }
  std::int64_t start(std::int64_t run) const { return bounds_[run]; }
  std::int64_t length(std::int64_t run) const { return bounds_[run + 1] - bounds_[run]; }
  std::int64_t longest() const;
  /// The first run that starts at this position or later; `count()` if there is none.
  std::int64_t first_from(std::int64_t position) const;
  /// Those that it was made with.
  std::int64_t tile() const { return tile_; }
  std::int64_t offset() const { return offset_; }

  /// Adds the other's cuts and its end, as far as they lie within this.
  Cuts& merge(const Cuts& other);
  /// Whether it has the other's size, and all its cuts.
  bool refines(const Cuts& other) const;

 private:
  std::vector<std::int64_t> bounds_;
  std::int64_t tile_;
  std::int64_t offset_;
};

/// Gives both the same cuts as far as both reach, so that the pieces on the diagonal are square.
void align(Cuts& rows, Cuts& cols);

/// The cuts of a matrix that is factored a column of pieces at a time. They are aligned.
struct Panels {
  Cuts rows;
  Cuts cols;
  /// That of the view which they cut. For real numbers it is none or the transpose.
  Op op = Op::none;

  std::int64_t count() const { return rows.count() < cols.count() ? rows.count() : cols.count(); }
};

}  // namespace orrery::linalg
