#include "trace/report_request.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "files/input_error.hpp"
#include "files/output_file.hpp"
#include "trace/dot.hpp"
#include "trace/field.hpp"
#include "trace/page.hpp"
#include "trace/reader.hpp"
#include "trace/summary.hpp"

namespace orrery::cli {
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
      throw InputError(*output, "is the trace itself; name another file to write");
  }
  if (request.page && request.dot && is_same_file(*request.page, *request.dot))
    throw InputError(*request.dot, "is named for both the page and the graph");
}

trace::Period period_of(const trace::Recording& recording, const ReportRequest& request) {
  try {
    return trace::choose_period(recording, request.span);
  } catch (const trace::Malformed& error) {
    throw InputError(request.trace, error.what());
  }
}

}  // namespace

void run_report(const ReportRequest& request) {
  refuse_clashes(request);
  std::optional<OutputFile> page;
  std::optional<OutputFile> dot;
  if (request.page) page.emplace(*request.page);
  if (request.dot) dot.emplace(*request.dot);

  const trace::Recording recording = trace::read_recording(request.trace);
  const trace::Analysis analysis = trace::analyse(recording, period_of(recording, request));
  const trace::Verdict verdict = trace::judge(recording, analysis);

  if (page)
    page->write(
        trace::report_as_page(fs::path{request.trace}.filename().native(), recording, analysis, verdict));
  if (dot) dot->write(trace::graph_as_dot(recording, analysis));
  if (page) page->commit();
  if (dot) dot->commit();
  fmt::print("{}", request.json ? trace::dump(trace::summary_as_json(recording, analysis, verdict)) + '\n'
                                : trace::summary_as_text(recording, analysis, verdict));
}

}  // namespace orrery::cli
