#include "models/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "models/log_axis.hpp"

namespace orrery::cli {
namespace {

// In pixels, from a chart's top left corner.
constexpr double left = 80;
constexpr double right = 760;
constexpr double top = 70;
constexpr double bottom = 450;
constexpr double legend_top = bottom + 75;
constexpr double legend_indent = left + 40;
constexpr double legend_entry_height = 40;

/// Okabe and Ito's, which the colour-blind can tell apart.
constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"};

std::string text_at(Spot spot, std::string_view words, std::string_view attributes = {}) {
  std::string svg = fmt::format(R"(<text x="{:.1f}" y="{:.1f}" {}>)", spot.x, spot.y, attributes);
  for (const char letter : words) {
    switch (letter) {
      case '<': svg += "&lt;"; break;
      case '>': svg += "&gt;"; break;
      case '&': svg += "&amp;"; break;
      default: svg += letter;
    }
  }
  return svg + "</text>\n";
}

std::string segment(Spot from, Spot to, std::string_view colour, int width = 1) {
  return fmt::format(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" stroke="{}" stroke-width="{}"/>{})", from.x,
                     from.y, to.x, to.y, colour, width, '\n');
}

LogAxis axis_for(const Chart& chart, double Spot::* coordinate, double from, double to) {
  std::vector<double> values;
  for (const Trace& trace : chart.traces) {
    for (const auto* spots : {&trace.dots, &trace.rings, &trace.line}) {
      for (const Spot& spot : *spots) values.push_back(spot.*coordinate);
    }
  }
  return {values, from, to};
}

std::string draw_frame(const Chart& chart, const LogAxis& x, const LogAxis& y) {
  constexpr std::string_view centred = R"(text-anchor="middle")";
  std::string svg = text_at({left, 30}, chart.title, R"(font-size="18" font-weight="bold")") +
                    text_at({left, 52}, chart.subtitle, R"(fill="#555")");
  for (const auto& [at, label] : x.ticks()) {
    svg += segment({at, top}, {at, bottom}, label.empty() ? "#f0f0f0" : "#ccc");
    if (!label.empty()) svg += text_at({at, bottom + 20}, label, centred);
  }
  for (const auto& [at, label] : y.ticks()) {
    svg += segment({left, at}, {right, at}, label.empty() ? "#f0f0f0" : "#ccc");
    if (!label.empty()) svg += text_at({left - 8, at + 4}, label, R"(text-anchor="end")");
  }
  return svg + text_at({(left + right) / 2, bottom + 44}, chart.x_label, centred) +
         text_at({-(top + bottom) / 2, 24}, chart.y_label,
                 R"svg(text-anchor="middle" transform="rotate(-90)")svg");
}

std::string draw_trace(const Trace& trace, std::string_view colour, const LogAxis& x, const LogAxis& y) {
  const auto circles = [&](const std::vector<Spot>& spots, double radius) {
    std::string svg;
    for (const Spot& spot : spots) {
      svg += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}"/>{})", x.position(spot.x),
                         y.position(spot.y), radius, '\n');
    }
    return svg;
  };
  std::string line;
  for (const Spot& spot : trace.line)
    line += fmt::format("{:.1f},{:.1f} ", x.position(spot.x), y.position(spot.y));
  if (!line.empty()) line = fmt::format("<polyline points=\"{}\"/>\n", line);
  return fmt::format(
      "<g fill=\"{0}\" fill-opacity=\"0.35\">\n{1}</g>\n"
      "<g fill=\"none\" stroke=\"{0}\" stroke-width=\"1.5\">\n{2}{3}</g>\n",
      colour, circles(trace.dots, 2.5), circles(trace.rings, 5), line);
}

std::string draw_chart(const Chart& chart) {
  const LogAxis x = axis_for(chart, &Spot::x, left, right);
  const LogAxis y = axis_for(chart, &Spot::y, bottom, top);
  std::string svg = draw_frame(chart, x, y);
  for (std::size_t index = 0; index < chart.traces.size(); ++index) {
    const Trace& trace = chart.traces[index];
    const char* colour = colours[index % colours.size()];
    const double row = legend_top + legend_entry_height * static_cast<double>(index);
    svg += draw_trace(trace, colour, x, y) +
           segment({left, row - 4}, {legend_indent - 10, row - 4}, colour, 6) +
           text_at({legend_indent, row}, trace.name) +
           text_at({legend_indent, row + 17}, trace.note, R"(fill="#555")");
  }
  return svg;
}

/// Enough for the legend, whose letters are taken to be on the wide side.
double width_of(const Chart& chart) {
  constexpr double letter_width = 8;
  std::size_t letters = 0;
  for (const Trace& trace : chart.traces) letters = std::max({letters, trace.name.size(), trace.note.size()});
  return std::max(right + 40, legend_indent + letter_width * static_cast<double>(letters));
}

}  // namespace

std::string draw(const std::vector<Chart>& charts) {
  std::string body;
  double width = 0;
  double height = 0;
  for (const Chart& chart : charts) {
    body += fmt::format("<g transform=\"translate(0 {})\">\n{}</g>\n", height, draw_chart(chart));
    width = std::max(width, width_of(chart));
    height += legend_top + legend_entry_height * static_cast<double>(chart.traces.size());
  }
  return fmt::format(
      R"(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}"
     font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="white"/>
{2}</svg>
)",
      width, height, body);
}

}  // namespace orrery::cli
