// Random arguments for the routines: any sizes, tiles, distributions and views. All ranks draw the same.
#pragma once

#include <gtest/gtest.h>

#include <limits>
#include <memory>

#include <orrery/linalg.hpp>

#include "apps/linalg/dense.hpp"

namespace orrery::testing {

/// How the entries of a matrix make it hard, after LAPACK's own tests.
enum class Hardness : std::uint8_t { none, ill_conditioned, tiny, huge };

/// What does not depend on the type.
class Dice {
 public:
  /// Sizes go up to about five times `scale`.
  Dice(Runtime& runtime, std::uint64_t seed, std::int64_t scale, bool is_complex, bool is_single);

  Runtime& runtime() const { return runtime_; }
  double epsilon() const {
    return is_single_ ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
  }

  /// From 0 up to `count`.
  std::int64_t below(std::int64_t count) { return static_cast<std::int64_t>(random_() % count); }
  bool coin() { return below(2) == 0; }
  std::int64_t length() { return below(6) == 0 ? 1 + below(3) : 1 + below(5 * scale_); }
  linalg::Op op() { return static_cast<linalg::Op>(below(4)); }
  linalg::Side side() { return coin() ? linalg::Side::left : linalg::Side::right; }
  /// Sometimes 0 or 1.
  Complex factor();
  Hardness hardness() { return static_cast<Hardness>(coin() ? 0 : below(4)); }

  /// The entries are rounded to the type.
  Plain matrix(Size size, Hardness hardness = Hardness::none);
  Plain positive_definite(std::int64_t n, Hardness hardness = Hardness::none);
  /// Both of its triangles are well conditioned, also with ones on the diagonal.
  Plain dominant(std::int64_t n);
  Plain rounded(const Plain& A) const;

  /// Where a view lies in its matrix.
  struct Placing {
    Size size;
    Size tile;
    Distribution distribution;
    std::int64_t row;
    std::int64_t col;
    linalg::Op op;
  };
  Distribution distribution();
  /// In half of the trials all views are whole matrices in the same square tiles.
  Placing placing(Size of_view);

  /// Expects that LAPACK's ratio |error| / (n |scale| epsilon) is below its threshold of 30.
  void expect_small(const char* what, const Plain& error, std::int64_t n, double scale) const;

 private:
  Complex number();

  Runtime& runtime_;
  std::mt19937_64 random_;
  std::int64_t scale_;
  bool is_complex_;
  bool is_single_;
  bool is_aligned_;
  std::int64_t usual_tile_;
};

/// A view with given entries. All other entries of its matrix are NaN, so that a routine which reads one
/// fails.
template <class T>
class Sample {
 public:
  Sample(Dice& dice, const Plain& entries, linalg::Structure structure = linalg::Structure::general,
         bool is_lower = true);
  /// Its entries are unwritten or NaN.
  Sample(Dice& dice, Size size, linalg::Structure structure = linalg::Structure::general,
         bool is_lower = true);

  const TiledView<T>& view() const { return *view_; }
  void move_to(const Distribution& distribution) const { matrix_->redistribute(distribution); }
  /// The matrix that the view stands for. It expects that no other entry has changed.
  Plain result() const;

 private:
  void place(Dice& dice, const Plain& entries, linalg::Structure structure, bool is_lower,
             bool may_be_unwritten);

  std::unique_ptr<TiledMatrix<T>> matrix_;
  std::optional<TiledView<T>> view_;
  bool was_written_ = true;
};

template <class T>
T narrowed(Complex value) {
  if constexpr (linalg::is_complex<T>) {
    return static_cast<T>(value);
  } else {
    return static_cast<T>(value.real());
  }
}

template <class T>
Plain gathered(const TiledView<T>& view);

/// The groups of routines.
enum class Routines : std::uint8_t {
  products,
  triangles,
  entries,
  measures,
  cholesky,
  lu,
  qr,
  least_squares,
  mixed,
  eigen,
  failures
};
inline constexpr std::array routine_names{"Products", "Triangles",    "Entries", "Measures", "Cholesky", "Lu",
                                          "Qr",       "LeastSquares", "Mixed",   "Eigen",    "Failures"};

/// Collective. The seed also chooses the type: any four in a row have all.
void check_routines(Runtime& runtime, Routines routines, std::uint64_t seed, std::int64_t scale);

}  // namespace orrery::testing
