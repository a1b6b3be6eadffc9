// What the plot of a model shows.

#include <algorithm>
#include <cmath>

#include "models/chart.hpp"
#include "models/phrases.hpp"
#include "models/views.hpp"

namespace orrery::cli {
namespace {

/// A linear fit is a curve over the sizes only if its one term is the size, as for a link.
bool follows_size(const ModelSeries& series) {
  if (!series.regression || series.regression->form != Fit::linear) return true;
  return std::ranges::all_of(series.points, [](const ModelPoint& point) {
    return point.terms.size() == 1 && point.terms.front().value == point.size;
  });
}

/// The samples and their medians, with no line.
Trace measured(const ModelSeries& series, auto x_of) {
  Trace trace{describe_series(series), describe_fit(series)};
  for (const ModelPoint& point : series.points) {
    const double x = x_of(point);
    for (const double seconds : point.seconds) trace.dots.push_back({x, seconds});
    trace.rings.push_back({x, point.median});
  }
  return trace;
}

Trace over_sizes(const ModelSeries& series) {
  Trace trace = measured(series, [](const ModelPoint& point) { return point.size; });
  const auto first =
      std::ranges::find_if(series.points, [](const ModelPoint& point) { return point.size > 0; });
  if (!series.regression || first == series.points.end()) return trace;
  constexpr int steps = 64;
  Terms terms = first->terms;
  for (int step = 0; step <= steps; ++step) {
    const double size = first->size * std::pow(series.points.back().size / first->size, 1.0 * step / steps);
    for (Term& term : terms) term.value = size;
    trace.line.push_back({size, series.regression->seconds(size, terms)});
  }
  return trace;
}

/// The fit is then the diagonal.
Trace over_fitted_seconds(const ModelSeries& series) {
  Trace trace = measured(
      series, [&](const ModelPoint& point) { return series.regression->seconds(point.size, point.terms); });
  const auto [least, most] = std::ranges::minmax(trace.rings, {}, &Spot::x);
  trace.line = {{least.x, least.x}, {most.x, most.x}};
  return trace;
}

}  // namespace

std::string model_as_svg(const StoredModel& model) {
  const auto chart_over = [&](const char* x_label) {
    return Chart{printable(model.name), "Dots are samples, rings are medians, and lines are fits.", x_label,
                 "measured seconds"};
  };
  Chart by_size = chart_over(model.name == ModelStore::links ? "bytes" : "size n");
  Chart by_fit = chart_over("fitted seconds");
  for (const ModelSeries& series : model.series) {
    follows_size(series) ? by_size.traces.push_back(over_sizes(series))
                         : by_fit.traces.push_back(over_fitted_seconds(series));
  }
  std::vector charts{std::move(by_size), std::move(by_fit)};
  std::erase_if(charts, [](const Chart& chart) { return chart.traces.empty(); });
  return draw(charts);
}

}  // namespace orrery::cli
