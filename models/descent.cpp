#include "descent.hpp"

#include <cmath>
#include <utility>

#include <Eigen/QR>

namespace orrery::models {
namespace {

/// Residuals below this count by their square, which makes the loss smooth.
constexpr double noise_floor = 0.01;
constexpr int most_steps = 100;
constexpr int most_halvings = 30;

/// The weighted linear problem whose solution is the Gauss-Newton step from some parameters.
struct Linearised {
  Eigen::MatrixXd slopes;
  Eigen::VectorXd residuals;
  double loss = 0;  ///< Not finite where the formula is not positive.
};

Linearised linearise(const Formula& formula, std::span<const double> measured,
                     std::span<const double> parameters) {
  Linearised problem{{std::ssize(measured), std::ssize(parameters)}, Eigen::VectorXd(std::ssize(measured))};
  std::vector<double> slopes(parameters.size());
  for (Eigen::Index point = 0; point < std::ssize(measured); ++point) {
    const double value = formula(parameters, point, slopes);
    const double residual = std::log(measured[point] / value);
    const double loss = std::hypot(residual, noise_floor);
    const double weight = 1 / std::sqrt(loss);
    problem.loss += loss;
    problem.residuals[point] = weight * residual;
    for (Eigen::Index i = 0; i < std::ssize(slopes); ++i)
      problem.slopes(point, i) = weight * slopes[i] / value;
  }
  return problem;
}

Eigen::VectorXd step_of(Linearised& problem) {
  // Parameters may differ by many orders of magnitude, which the rank test would take for dependence.
  Eigen::VectorXd scales(problem.slopes.cols());
  for (Eigen::Index i = 0; i < scales.size(); ++i) {
    const double norm = problem.slopes.col(i).norm();
    scales[i] = norm > 0 ? 1 / norm : 0;
    problem.slopes.col(i) *= scales[i];
  }
  return problem.slopes.colPivHouseholderQr().solve(problem.residuals).cwiseProduct(scales);
}

}  // namespace

Descent descend(const Formula& formula, std::span<const double> measured, std::vector<double> start) {
  Linearised here = linearise(formula, measured, start);
  Descent best{std::move(start), here.loss};
  for (int steps = 0; steps < most_steps && std::isfinite(best.loss); ++steps) {
    const Eigen::VectorXd step = step_of(here);
    std::vector<double> trial = best.parameters;
    for (int halvings = 0; halvings < most_halvings; ++halvings) {
      for (Eigen::Index i = 0; i < step.size(); ++i)
        trial[i] = best.parameters[i] + std::ldexp(step[i], -halvings);
      here = linearise(formula, measured, trial);
      if (here.loss < best.loss) break;
    }
    if (!(here.loss < best.loss * (1 - 1e-9))) break;
    best = {std::move(trial), here.loss};
  }
  return best;
}

}  // namespace orrery::models
