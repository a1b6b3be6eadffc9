// What the peers in linear algebra print: the keys of `orrery --json` that give the rate and check the
// result.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <cstdint>
#include <string>

#include <orrery/test_matrices.hpp>

#include "timing.hpp"

namespace orrery::bench {

inline std::string cholesky_report(std::int64_t n, double seconds, double logdet) {
  return fmt::format(R"({{"gflops":{:.2f},"logdet":{}}})", std::pow(n, 3) / 3e9 / seconds, logdet);
}

/// For LU or QR. `logdet` is the sum of the logarithms of the magnitudes on the diagonal.
inline std::string factors_report(bool is_qr, std::int64_t m, std::int64_t n, double seconds, double logdet) {
  const double flops =
      (is_qr ? 2 : 1) * std::pow(n, 2) * (static_cast<double>(m) - static_cast<double>(n) / 3);
  return fmt::format(R"({{"gflops":{:.2f},"logdet":{}}})", flops / 1e9 / seconds, logdet);
}

/// For the inverse of a triangle.
inline std::string inverse_report(std::int64_t n, double seconds, double norm) {
  return fmt::format(R"({{"gflops":{:.2f},"norm":{}}})", std::pow(n, 3) / 3e9 / seconds, norm);
}

inline std::string gemm_report(std::int64_t n, double seconds, double norm) {
  return fmt::format(R"({{"gflops":{:.2f},"norm":{}}})", std::pow(n, 3) * 2e-9 / seconds, norm);
}

// For a whole matrix of order n, by columns.

inline void generate(double* matrix, std::int64_t n, linalg::Stream stream) {
  for (std::int64_t j = 0; j < n; ++j) {
    for (std::int64_t i = 0; i < n; ++i) matrix[i + j * n] = linalg::random_entry(stream, i, j);
  }
}

inline void generate_lower_positive_definite(double* matrix, std::int64_t n) {
  for (std::int64_t j = 0; j < n; ++j) {
    for (std::int64_t i = j; i < n; ++i) matrix[i + j * n] = linalg::positive_definite_entry(n, i, j);
  }
}

inline double logdet_of_factor(const double* factor, std::int64_t n) {
  double logdet = 0;
  for (std::int64_t i = 0; i < n; ++i) logdet += 2 * std::log(std::abs(factor[i + i * n]));
  return logdet;
}

inline double frobenius_norm(const double* matrix, std::int64_t n) {
  long double squares = 0;
  for (std::int64_t at = 0; at < n * n; ++at) squares += matrix[at] * matrix[at];
  return std::sqrt(static_cast<double>(squares));
}

}  // namespace orrery::bench
