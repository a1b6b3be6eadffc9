// The calls that annotate a trace, as marks in Orrery's.

#include <fmt/format.h>
#include <starpu.h>

#include "runtime/instance.hpp"
#include "trace/recorder.hpp"

namespace orrery::starpu {
namespace {

struct OpenSpans {
  std::mutex mutex;
  /// The number and the start of each, the innermost last.
  std::vector<std::pair<unsigned long, double>> iterations;
  std::optional<double> profiling;
};

/// Null unless there is a trace.
core::Recorder* tracer() {
  core::Recorder* recorder = running() != nullptr ? running()->session->recorder() : nullptr;
  return recorder != nullptr && recorder->is_tracing() ? recorder : nullptr;
}

void if_tracing(const auto& action) {
  core::Recorder* recorder = tracer();
  if (recorder == nullptr) return;
  guarded([&] {
    OpenSpans& open = part<OpenSpans>();
    const std::scoped_lock lock{open.mutex};
    action(*recorder, open);
  });
}

}  // namespace
}  // namespace orrery::starpu

using namespace orrery::starpu;
using orrery::core::Recorder;

void starpu_iteration_push(unsigned long iteration) {
  if_tracing(
      [&](Recorder& recorder, OpenSpans& open) { open.iterations.emplace_back(iteration, recorder.now()); });
}

void starpu_iteration_pop() {
  if_tracing([](Recorder& recorder, OpenSpans& open) {
    if (open.iterations.empty()) return;
    const auto [number, start] = open.iterations.back();
    recorder.mark(fmt::format("iteration {}", number), start);
    open.iterations.pop_back();
  });
}

/// The whole run is always traced.
void starpu_fxt_autostart_profiling(int /*autostart*/) {}

void starpu_fxt_start_profiling() {
  if_tracing([](Recorder& recorder, OpenSpans& open) { open.profiling = recorder.now(); });
}

void starpu_fxt_stop_profiling() {
  if_tracing([](Recorder& recorder, OpenSpans& open) {
    if (const auto start = std::exchange(open.profiling, std::nullopt)) recorder.mark("run", start);
  });
}

int starpu_fxt_is_enabled() { return tracer() != nullptr ? 1 : 0; }

void starpu_fxt_trace_user_event(unsigned long code) {
  if_tracing([&](Recorder& recorder, OpenSpans& /*open*/) { recorder.mark(fmt::to_string(code)); });
}

void starpu_fxt_trace_user_event_string(const char* text) {
  if_tracing([&](Recorder& recorder, OpenSpans& /*open*/) { recorder.mark(text != nullptr ? text : ""); });
}
