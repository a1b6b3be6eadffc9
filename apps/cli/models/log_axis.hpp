#pragma once

#include <string>
#include <vector>

namespace orrery::cli {

/// A logarithmic scale over whole powers of ten. If a value is not positive, it begins with a place for 0.
class LogAxis {
 public:
  struct Tick {
    double position;
    std::string label;  ///< Empty for a minor one.
  };

  /// Holds all the values, between the positions `from` and `to`.
  LogAxis(const std::vector<double>& values, double from, double to);

  /// Any value has one: those beyond the axis are at its ends.
  double position(double value) const;
  std::vector<Tick> ticks() const;

 private:
  double position_of_exponent(double exponent) const;

  double from_;
  double to_;
  int lowest_ = 0;
  int highest_ = 1;
  bool has_zero_ = false;
};

}  // namespace orrery::cli
