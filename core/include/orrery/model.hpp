#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace orrery {

/// The formula of the regression that predicts the time of a task whose size has not been measured. In the
/// formulas, n is the task's size; see `Codelet::model`.
enum class Fit : std::uint8_t {
  /// Acts as `linear` if the model has terms. Otherwise it acts as `power`, but only from half the smallest
  /// measured size to twice the largest.
  automatic,
  /// There is no regression, so measurements predict only tasks that are equivalent to the measured ones.
  none,
  /// The time is a n^b.
  power,
  /// The time is a n^b + c. With fewer than four measured sizes, it acts as `power`.
  power_plus_constant,
  /// The time is c, plus a coefficient times each term.
  linear,
  /// The time is always the result of the model's `cost` or `common_cost`. Nothing is learned or stored.
  declared,
};

/// A named quantity of a task, such as its number of entries, of which its time is a linear function.
struct Term {
  std::string name;
  double value = 0;

  bool operator==(const Term&) const = default;
};
/// The terms of a linear model. Every task of a codelet should list the same names in the same order.
using Terms = std::vector<Term>;

}  // namespace orrery
