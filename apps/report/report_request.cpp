#include "report/report_request.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "io/input_error.hpp"
#include "io/output_file.hpp"
#include "report/read/field.hpp"
#include "report/read/reader.hpp"
#include "report/render/dot.hpp"
#include "report/render/page.hpp"
#include "report/render/summary.hpp"

namespace orrery::report {
namespace {

namespace fs = std::filesystem;

/// Neither need exist.
bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code ignored;
  const auto resolved = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  };
  return fs::equivalent(one, other, ignored) || (!resolved(one).empty() && resolved(one) == resolved(other));
}

void refuse_clashes(const ReportRequest& request) {
  for (const auto& output : {request.page, request.dot}) {
    if (output && is_same_file(*output, request.trace))
      throw io::InputError(*output, "is the trace itself; name another file to write");
  }
  if (request.page && request.dot && is_same_file(*request.page, *request.dot))
    throw io::InputError(*request.dot, "is named for both the page and the graph");
}

Period period_of(const Recording& recording, const ReportRequest& request) {
  try {
    return choose_period(recording, request.span);
  } catch (const Malformed& error) {
    throw io::InputError(request.trace, error.what());
  }
}

}  // namespace

void run_report(const ReportRequest& request) {
  refuse_clashes(request);
  std::optional<io::OutputFile> page;
  std::optional<io::OutputFile> dot;
  if (request.page) page.emplace(*request.page);
  if (request.dot) dot.emplace(*request.dot);

  const Recording recording = read_recording(request.trace);
  const Analysis analysis = analyse(recording, period_of(recording, request));
  const Verdict verdict = judge(recording, analysis);

  if (page)
    page->write(report_as_page(fs::path{request.trace}.filename().native(), recording, analysis, verdict));
  if (dot) dot->write(graph_as_dot(recording, analysis));
  if (page) page->commit();
  if (dot) dot->commit();
  fmt::print("{}", request.json ? dump(summary_as_json(recording, analysis, verdict)) + '\n'
                                : summary_as_text(recording, analysis, verdict));
}

}  // namespace orrery::report
