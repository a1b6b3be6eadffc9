#pragma once

#include <functional>
#include <span>
#include <vector>

namespace orrery::models {

/// Gives a formula's value at one point, and its derivative by each parameter.
using Formula =
    std::function<double(std::span<const double> parameters, std::size_t point, std::span<double> slopes)>;

struct Descent {
  std::vector<double> parameters;
  double loss = 0;
};

/// Seeks the parameters with the least sum of |log(measured / formula)|. The logarithm weighs brief and long
/// tasks alike, and the absolute value keeps outliers from pulling the fit. The measurements, and the
/// formula's values at `start`, must be positive.
Descent descend(const Formula& formula, std::span<const double> measured, std::vector<double> start);

}  // namespace orrery::models
