#include "report/analyse/units.hpp"

#include <fmt/format.h>

#include <cmath>
#include <initializer_list>

namespace orrery::report {
namespace {

std::string scaled(double value, double step, std::initializer_list<std::string_view> units) {
  constexpr double rounds_to_four_digits = 999.5;
  const auto* unit = units.begin();
  for (; value >= rounds_to_four_digits && unit + 1 != units.end(); ++unit) value /= step;
  return value < rounds_to_four_digits ? fmt::format("{:.3g} {}", value, *unit)
                                       : fmt::format("{:.0f} {}", value, *unit);
}

}  // namespace

std::string as_time(double microseconds) {
  return scaled(std::round(microseconds * 1000), 1000, {"ns", "us", "ms", "s"});
}

std::string as_bytes(double bytes) { return scaled(bytes, 1024, {"B", "KiB", "MiB", "GiB", "TiB", "PiB"}); }

std::string as_percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

std::string counted(std::size_t count, std::string_view noun, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", noun);
  return fmt::format("{} {}", fmt::group_digits(count), plural.empty() ? fmt::format("{}s", noun) : plural);
}

}  // namespace orrery::report
