#pragma once

#include <string>
#include <vector>

namespace orrery::cli {

struct Spot {
  double x = 0;
  double y = 0;
};

/// What is drawn in one colour, with two lines in the legend.
struct Trace {
  std::string name;
  std::string note;
  std::vector<Spot> dots;
  std::vector<Spot> rings;
  std::vector<Spot> line;
};

/// Both axes are logarithmic, with a place apart for 0 if it occurs.
struct Chart {
  std::string title;
  std::string subtitle;
  std::string x_label;
  std::string y_label;
  std::vector<Trace> traces;
};

/// An SVG document with the charts one below the other. Their words must be `printable`; markup in them is
/// shown as text.
std::string draw(const std::vector<Chart>& charts);

}  // namespace orrery::cli
