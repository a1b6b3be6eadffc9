#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace orrery {

/// The regression that predicts a task of a size that has not been measured. Its `n` is the task's size.
enum class Fit : std::uint8_t {
  automatic,            ///< `linear` for a task with terms; otherwise `power`, near the measured sizes only.
  none,                 ///< Each size is predicted by its own history alone.
  power,                ///< a n^b
  power_plus_constant,  ///< a n^b + c
  linear,               ///< c + the sum of each term times a coefficient
  declared,             ///< The cost function is always believed, and measurements are not kept.
};

/// A named quantity of a task, in which its time is linear.
struct Term {
  std::string name;
  double value = 0;

  bool operator==(const Term&) const = default;
};
using Terms = std::vector<Term>;

}  // namespace orrery
