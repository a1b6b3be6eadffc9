#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "models/phrases.hpp"
#include "models/views.hpp"

namespace orrery::cli {
namespace {

std::string describe_point(const ModelPoint& point, const std::optional<Regression>& fit) {
  std::string text = fmt::format("  n = {:.10g}", point.size);
  for (const Term& term : point.terms)
    text += fmt::format(", {} = {:.10g}", printable(term.name), term.value);
  if (!point.operand_bytes.empty())
    text += fmt::format(", operand bytes {}", fmt::join(point.operand_bytes, " "));
  text += fmt::format("\n    measured {}, median {:.4g} s", point.count, point.median);
  if (fit) {
    const double fitted = fit->seconds(point.size, point.terms);
    text += fmt::format(", fitted {:.4g} s", fitted);
    if (point.median > 0) text += fmt::format(" ({:+.1f}%)", 100 * (fitted / point.median - 1));
  }

  constexpr std::size_t in_a_line = 8;
  const std::span samples{point.seconds};
  for (std::size_t first = 0; first < samples.size(); first += in_a_line) {
    const auto line = samples.subspan(first, std::min(in_a_line, samples.size() - first));
    text += fmt::format("\n    {:<7} {:.3e}", first == 0 ? "samples" : "", fmt::join(line, " "));
  }
  return text + '\n';
}

}  // namespace

std::string list_as_text(const std::filesystem::path& folder, const std::vector<StoredModel>& models) {
  if (models.empty()) return fmt::format("no models in {}\n", printable(folder.native()));
  std::size_t width = 4;
  for (const StoredModel& model : models) width = std::max(width, printable(model.name).size());
  const auto row = [&](const auto& name, const auto& points, const auto& count, const auto& hardware) {
    return fmt::format("{:<{}}  {:>6}  {:>10}  {}\n", name, width, points, count, hardware);
  };
  std::string text =
      fmt::format("models in {}\n\n{}", printable(folder.native()), row("name", "points", "measured", "on"));
  for (const StoredModel& model : models) {
    for (const ModelSeries& series : model.series)
      text += row(printable(model.name), series.points.size(), measurements(series), describe_series(series));
  }
  return text;
}

std::string model_as_text(const StoredModel& model) {
  std::string text;
  for (const ModelSeries& series : model.series) {
    text += fmt::format("{}{} on {}\n{}\n", text.empty() ? "" : "\n", printable(model.name),
                        describe_series(series), describe_fit(series));
    for (const ModelPoint& point : series.points) text += describe_point(point, series.regression);
  }
  return text;
}

}  // namespace orrery::cli
