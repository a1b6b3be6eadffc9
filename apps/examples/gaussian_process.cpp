// Fits a Gaussian process to noisy samples of a sine, and predicts between them.
// usage: example_gaussian_process [SAMPLES]

#include <cstdio>
#include <numbers>

#include <orrery/linalg.hpp>
#include <orrery/test_matrices.hpp>

int main(int argc, char** argv) {
  namespace la = orrery::linalg;
  orrery::Runtime rt{orrery::mpi::world()};
  const std::int64_t n = argc > 1 ? std::stoll(argv[1]) : 1000, m = 100;
  const double noise = 0.1;
  const auto x = [n](auto i) { return 10.0 * i / n; };
  const auto t = [](auto j) { return 0.05 + 0.099 * j; };
  const auto kernel = [](double a, double b) { return std::exp(-(a - b) * (a - b) / 2); };

  auto K = la::make_matrix<double>(rt, {n, n}, la::Algorithm::cholesky);
  auto V = la::matrix_like(K, {n, m}), y = la::matrix_like(K, {n, 1});
  auto mean = la::matrix_like(K, {m, 1}), covariance = la::matrix_like(K, {m, m});
  K.generate([&](auto i, auto j) { return kernel(x(i), x(j)); }, orrery::Tiles::lower);
  V.generate([&](auto i, auto j) { return kernel(x(i), t(j)); });
  covariance.generate([&](auto i, auto j) { return kernel(t(i), t(j)); });
  y.generate([&](auto i, auto) { return std::sin(x(i)) + 3.5 * noise * la::random_entry({}, i, 0); });

  la::add_to_diagonal(noise * noise, K);
  la::cholesky(K);                            // K + noise^2 I = L L^T
  la::trsm(la::Side::left, 1, K.lower(), y);  // y = L^-1 y
  la::trsm(la::Side::left, 1, K.lower(), V);  // V = L^-1 V
  la::gemm(1, V.transposed(), y, 0, mean);
  la::herk(-1, V.transposed(), 1, covariance);

  const double fit = std::pow(la::norm(y), 2), size = la::cholesky_log_determinant(K);
  const double likelihood = -(fit + size + n * std::log(2 * std::numbers::pi)) / 2;
  const double spread = std::sqrt(la::trace(covariance) / m);
  mean.update_local(orrery::Tiles::all, [&](auto tile, auto first, auto) {
    for (int i = 0; i < tile.rows; ++i) tile(i, 0) -= std::sin(t(first + i));
  });
  const double error = la::norm(mean) / std::sqrt(m);
  if (rt.rank() == 0) std::printf("log likelihood %.6g, error %.3g +- %.3g\n", likelihood, error, spread);
  return error < 3 * spread ? 0 : 1;
}
