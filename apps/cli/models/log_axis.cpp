#include "models/log_axis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace orrery::cli {

LogAxis::LogAxis(const std::vector<double>& values, double from, double to) : from_{from}, to_{to} {
  double least = HUGE_VAL;
  double most = 0;
  for (const double value : values) {
    has_zero_ = has_zero_ || value <= 0;
    if (value <= 0 || !std::isfinite(value)) continue;
    least = std::min(least, value);
    most = std::max(most, value);
  }
  if (most == 0) return;
  lowest_ = static_cast<int>(std::floor(std::log10(least)));
  highest_ = std::max(lowest_ + 1, static_cast<int>(std::ceil(std::log10(most))));
}

double LogAxis::position_of_exponent(double exponent) const {
  constexpr double room_for_zero = 0.08;
  const double first = has_zero_ ? std::lerp(from_, to_, room_for_zero) : from_;
  return std::lerp(first, to_, std::clamp((exponent - lowest_) / (highest_ - lowest_), 0.0, 1.0));
}

double LogAxis::position(double value) const {
  return value > 0 ? position_of_exponent(std::log10(value)) : from_;
}

std::vector<LogAxis::Tick> LogAxis::ticks() const {
  constexpr int most_steps = 10;
  const int step = (highest_ - lowest_ - 1) / most_steps + 1;
  std::vector<Tick> ticks;
  if (has_zero_) ticks.push_back({from_, "0"});
  for (int exponent = lowest_; exponent <= highest_; exponent += step) {
    ticks.push_back({position_of_exponent(exponent), fmt::format("1e{}", exponent)});
    for (int digit = 2; digit < 10 && step == 1 && exponent < highest_; ++digit) {
      const bool is_labelled = highest_ - lowest_ <= 3 && (digit == 2 || digit == 5);
      ticks.push_back({position_of_exponent(exponent + std::log10(digit)),
                       is_labelled ? fmt::format("{}e{}", digit, exponent) : ""});
    }
  }
  return ticks;
}

}  // namespace orrery::cli
