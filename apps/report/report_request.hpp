#pragma once

#include <optional>
#include <string>

namespace orrery::report {

/// The arguments of `orrery report`.
struct ReportRequest {
  std::string trace;
  std::optional<std::string> page, dot, span;
  bool json = false;
};

/// Writes the page and the graph if they are asked for, and prints the verdict on standard output.
/// Throws InputError for bad input, and then leaves no file half written.
void run_report(const ReportRequest& request);

}  // namespace orrery::report
