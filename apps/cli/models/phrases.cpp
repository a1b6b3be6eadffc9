#include "models/phrases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

namespace orrery::cli {
namespace {

std::string added(double value) { return fmt::format(" {} {:.4g}", value < 0 ? '-' : '+', std::abs(value)); }

std::string formula(const Regression& fit) {
  if (fit.form != Fit::linear)
    return fmt::format("{:.4g} n^{:.4g}{}", fit.a, fit.b, fit.form == Fit::power ? "" : added(fit.c));
  std::string text = fmt::format("{:.4g}", fit.c);
  for (const Term& term : fit.coefficients) text += added(term.value) + " " + printable(term.name);
  return text;
}

}  // namespace

std::string printable(std::string_view name) {
  const std::string quoted = fmt::format("{:?}", name);
  return quoted.substr(1, quoted.size() - 2);
}

std::string plot_file_name(std::string_view model) {
  constexpr std::size_t longest = 64;
  std::string stem{model.empty() ? "_" : model.substr(0, longest)};
  std::ranges::replace_if(stem, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return stem + ".svg";
}

std::string describe_series(const ModelSeries& series) {
  std::string text = printable(series.hardware);
  if (series.variant != 0) text += fmt::format(", variant {}", series.variant);
  if (series.width != 1) text += fmt::format(", width {}", series.width);
  return text;
}

std::string describe_fit(const ModelSeries& series) {
  if (!series.regression) return "no fit";
  return fmt::format("fit: seconds = {}, median error {:.1f}%", formula(*series.regression),
                     100 * series.regression->error);
}

std::uint64_t measurements(const ModelSeries& series) {
  std::uint64_t count = 0;
  for (const ModelPoint& point : series.points) count += point.count;
  return count;
}

}  // namespace orrery::cli
