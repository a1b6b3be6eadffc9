#pragma once

#include <cstdint>

#include <orrery/distribution.hpp>
#include <orrery/export.hpp>
#include <orrery/linalg/form.hpp>
#include <orrery/linalg/numbers.hpp>

namespace orrery {

template <class T>
class TiledMatrix;

/// A submatrix, a triangle, a transpose or an adjoint of a `TiledMatrix`, or any combination of those. It
/// copies nothing, and no function here is collective. A `TiledMatrix` is itself a view of all its entries.
///
/// Like a pointer, a view is valid until its matrix is moved or destroyed, and being const does not protect
/// the entries. A routine that writes to a view changes only the entries that the view stores.
template <class T>
class ORRERY_API TiledView {
 public:
  /// Returns the matrix that has the entries.
  const TiledMatrix<T>& matrix() const { return *matrix_; }
  /// Returns where those entries lie in it, and how they stand for this view.
  const linalg::Region& region() const { return region_; }
  /// Returns the numbers of rows and columns.
  Size size() const { return {region_.height(), region_.width()}; }

  /// Returns the `rows` by `cols` submatrix whose first entry is in row `row` and column `col`. It may start
  /// and end anywhere in a tile.
  /// @throws UsageError If it is empty or reaches outside this view. If this view stores one triangle, the
  ///   submatrix must start on the diagonal, and that of a symmetric or Hermitian view must be square.
  TiledView block(std::int64_t row, std::int64_t col, std::int64_t rows, std::int64_t cols) const;

  /// Returns the transpose.
  TiledView transposed() const { return with(linalg::Op::transpose); }
  /// Returns the conjugate transpose, which for real numbers is the transpose.
  TiledView adjoint() const { return with(linalg::Op::adjoint); }
  /// Returns `op` of this view.
  TiledView with(linalg::Op op) const { return {matrix_, region_.with(op)}; }

  /// Returns the entries on and below the diagonal, with zeros above. The view need not be square.
  /// @throws UsageError If this view stores only the other triangle.
  TiledView lower() const { return as(linalg::Structure::triangular, true); }
  /// Returns the entries on and above the diagonal, with zeros below; see `lower`.
  TiledView upper() const { return as(linalg::Structure::triangular, false); }
  /// Returns this triangle with ones on its diagonal, as in `A.lower().unit()`. The stored diagonal is then
  /// neither read nor written. Of a general view, it takes the lower triangle.
  TiledView unit() const { return as(linalg::Structure::unit, is_lower()); }
  /// Returns the Hermitian matrix that has this triangle, as in `A.upper().hermitian()`. Of a general view,
  /// it takes the lower triangle.
  /// @throws UsageError If this view is not square.
  TiledView hermitian() const { return as(linalg::Structure::hermitian, is_lower()); }
  /// Likewise returns the symmetric matrix, which differs only for complex numbers.
  TiledView symmetric() const { return as(linalg::Structure::symmetric, is_lower()); }

  /// Returns whether the tile of `matrix()` has any of this view's stored entries, or of its diagonal.
  bool uses(TileIndex tile) const;

 private:
  friend class TiledMatrix<T>;

  TiledView(const TiledMatrix<T>* matrix, linalg::Region region) : matrix_{matrix}, region_{region} {}
  bool is_lower() const { return region_.form.is_general() || region_.form.is_lower(); }
  TiledView as(linalg::Structure structure, bool lower) const;

  const TiledMatrix<T>* matrix_;
  linalg::Region region_;
};

}  // namespace orrery
