// Small complex matrices in plain loops, which the routines of all four types are compared with.
#pragma once

#include <complex>
#include <functional>
#include <random>
#include <vector>

#include <orrery/distribution.hpp>
#include <orrery/linalg/form.hpp>

namespace orrery::testing {

using Complex = std::complex<double>;

class Plain {
 public:
  explicit Plain(Size size, Complex value = 0) : size_{size}, entries_(size.rows * size.cols, value) {}
  Plain(Size size, const std::function<Complex(std::int64_t, std::int64_t)>& entry);
  static Plain identity(Size size);

  Size size() const { return size_; }
  Complex& operator()(std::int64_t i, std::int64_t j) { return entries_[i + j * size_.rows]; }
  Complex operator()(std::int64_t i, std::int64_t j) const { return entries_[i + j * size_.rows]; }
  Complex* data() { return entries_.data(); }

  Plain with(linalg::Op op) const;
  Plain adjoint() const { return with(linalg::Op::adjoint); }
  Plain block(std::int64_t row, std::int64_t col, Size size) const;
  /// The matrix that one triangle stands for.
  Plain as(linalg::Structure structure, bool is_lower) const;
  /// NaN if an entry is.
  double one_norm() const;

 private:
  Size size_;
  std::vector<Complex> entries_;
};

Plain operator*(const Plain& A, const Plain& B);
Plain operator*(Complex factor, const Plain& A);
Plain operator+(const Plain& A, const Plain& B);
Plain operator-(const Plain& A, const Plain& B);

// These call LAPACK.

/// Counted from 0.
std::vector<std::int64_t> lapack_interchanges(Plain A);
Plain lapack_inverse(Plain A);
/// The thin Q of a tall matrix.
Plain lapack_q(Plain A);
Plain lapack_least_squares(Plain A, const Plain& B);

}  // namespace orrery::testing
