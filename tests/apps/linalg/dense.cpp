#include "apps/linalg/dense.hpp"

#include <algorithm>
#include <cmath>

extern "C" {
using Complex = std::complex<double>;
void zgetrf_(const int& m, const int& n, Complex* a, const int& ld, int* pivots, int& info);
void zgels_(const char* op, const int& m, const int& n, const int& sides, Complex* a, const int& lda,
            Complex* b, const int& ldb, Complex* work, const int& room, int& info, std::size_t length);
void zgesv_(const int& n, const int& sides, Complex* a, const int& lda, int* pivots, Complex* b,
            const int& ldb, int& info);
void zgeqr2_(const int& m, const int& n, Complex* a, const int& ld, Complex* tau, Complex* work, int& info);
void zung2r_(const int& m, const int& n, const int& k, Complex* a, const int& ld, const Complex* tau,
             Complex* work, int& info);
}

namespace orrery::testing {

using linalg::Structure;

Plain::Plain(Size size, const std::function<Complex(std::int64_t, std::int64_t)>& entry) : Plain{size} {
  for (std::int64_t j = 0; j < size.cols; ++j) {
    for (std::int64_t i = 0; i < size.rows; ++i) (*this)(i, j) = entry(i, j);
  }
}

Plain Plain::identity(Size size) {
  return {size, [](auto i, auto j) { return i == j ? 1.0 : 0.0; }};
}

Plain Plain::with(linalg::Op op) const {
  const bool transposes = op == linalg::Op::transpose || op == linalg::Op::adjoint;
  const bool conjugates = op == linalg::Op::conjugate || op == linalg::Op::adjoint;
  return {transposes ? Size{size_.cols, size_.rows} : size_, [&](auto i, auto j) {
            const Complex entry = transposes ? (*this)(j, i) : (*this)(i, j);
            return conjugates ? std::conj(entry) : entry;
          }};
}

Plain Plain::block(std::int64_t row, std::int64_t col, Size size) const {
  return {size, [&](auto i, auto j) { return (*this)(row + i, col + j); }};
}

Plain Plain::as(Structure structure, bool is_lower) const {
  return {size_, [&](auto i, auto j) -> Complex {
            if (i == j && structure == Structure::unit) return 1;
            if (i == j && structure == Structure::hermitian) return (*this)(i, j).real();
            if (structure == Structure::general || i == j || (i > j) == is_lower) return (*this)(i, j);
            if (structure == Structure::symmetric) return (*this)(j, i);
            return structure == Structure::hermitian ? std::conj((*this)(j, i)) : 0;
          }};
}

double Plain::one_norm() const {
  double largest = 0;
  for (std::int64_t j = 0; j < size_.cols; ++j) {
    double sum = 0;
    for (std::int64_t i = 0; i < size_.rows; ++i) sum += std::abs((*this)(i, j));
    if (std::isnan(sum)) return sum;
    largest = std::max(largest, sum);
  }
  return largest;
}

Plain operator*(const Plain& A, const Plain& B) {
  Plain C{Size{A.size().rows, B.size().cols}};
  for (std::int64_t j = 0; j < B.size().cols; ++j) {
    for (std::int64_t k = 0; k < A.size().cols; ++k) {
      for (std::int64_t i = 0; i < A.size().rows; ++i) C(i, j) += A(i, k) * B(k, j);
    }
  }
  return C;
}

Plain operator*(Complex factor, const Plain& A) {
  return {A.size(), [&](auto i, auto j) { return factor * A(i, j); }};
}

Plain operator+(const Plain& A, const Plain& B) {
  return {A.size(), [&](auto i, auto j) { return A(i, j) + B(i, j); }};
}

Plain operator-(const Plain& A, const Plain& B) { return A + -1 * B; }

std::vector<std::int64_t> lapack_interchanges(Plain A) {
  const auto [m, n] = A.size();
  std::vector<int> pivots(std::min(m, n));
  int info = 0;
  zgetrf_(m, n, A.data(), m, pivots.data(), info);
  for (int& pivot : pivots) --pivot;
  return {pivots.begin(), pivots.end()};
}

Plain lapack_inverse(Plain A) {
  const std::int64_t n = A.size().rows;
  Plain X = Plain::identity(A.size());
  std::vector<int> pivots(n);
  int info = 0;
  zgesv_(n, n, A.data(), n, pivots.data(), X.data(), n, info);
  return X;
}

Plain lapack_q(Plain A) {
  const auto [m, n] = A.size();
  std::vector<Complex> tau(n);
  std::vector<Complex> work(n);
  int info = 0;
  zgeqr2_(m, n, A.data(), m, tau.data(), work.data(), info);
  zung2r_(m, n, n, A.data(), m, tau.data(), work.data(), info);
  return A;
}

Plain lapack_least_squares(Plain A, const Plain& B) {
  const auto [m, n] = A.size();
  const std::int64_t sides = B.size().cols;
  Plain X{{std::max(m, n), sides}, [&, m = m](auto i, auto j) { return i < m ? B(i, j) : 0; }};
  std::vector<Complex> work(2 * (m + n + sides));
  // OpenBLAS 0.3.21's zgemv reads one stride past the end of a row, so A gets a spare column.
  std::vector<Complex> padded(m * (n + 1));
  std::copy_n(A.data(), m * n, padded.begin());
  int info = 0;
  zgels_("N", m, n, sides, padded.data(), m, X.data(), std::max(m, n), work.data(), std::ssize(work), info,
         1);
  return X.block(0, 0, {n, sides});
}

}  // namespace orrery::testing
