// The runtime's life, its tasks and its collectives.

#include <orrery/runtime.hpp>

#include "predicted_platform.hpp"
#include "session.hpp"
#include "trace/recorder.hpp"

namespace orrery {

Runtime::Runtime(const Settings& settings) : Runtime{Cluster{}, settings} {}

Runtime::Runtime(Cluster cluster, const Settings& settings)
    : Runtime{std::make_unique<api::Session>(
          api::predicted_if_asked({.transport = std::move(cluster.transport_)}, settings), settings)} {}

Runtime::Runtime(std::unique_ptr<api::Session> session) : session_{std::move(session)} {}

Runtime::~Runtime() { api::Session::end(std::move(session_)); }

int Runtime::rank() const { return session_->rank(); }
int Runtime::ranks() const { return session_->ranks(); }
const Machine& Runtime::machine() const { return session_->machine(); }
const std::vector<SettingInForce>& Runtime::settings() const { return session_->settings(); }

Statistics Runtime::statistics() const { return session_->statistics(); }
double Runtime::now() const { return session_->engine()->progress_context().driver().now(); }

void Runtime::mark(std::string_view text) {
  if (core::Recorder* recorder = session_->engine()->recorder()) recorder->mark(text);
}

TraceSpan::TraceSpan(api::Session& session, std::string_view name)
    : session_{session}, name_{name}, start_{session.engine()->progress_context().driver().now()} {}

TraceSpan::~TraceSpan() {
  if (session_.engine()->progress_context().is_abandoned()) return;
  if (core::Recorder* recorder = session_.engine()->recorder()) recorder->mark(name_, start_);
}

TraceSpan Runtime::span(std::string_view name) { return {*session_, name}; }

void Runtime::submit_untyped(const detail::Task& task) { session_->submit(task); }

std::vector<double> Runtime::speeds_untyped(const detail::Task& task) { return session_->speeds(task); }

void Runtime::reserve_host_memory(std::size_t bytes) {
  session_->engine()->coherence().set_outside_bytes(bytes);
}

void Runtime::wait() { session_->wait(); }

SkippingScope::SkippingScope(api::Session& session) : session_{session} { session_.set_skipping(true); }
SkippingScope::~SkippingScope() { session_.set_skipping(false); }

SkippingScope Runtime::allow_skipping() { return SkippingScope{*session_}; }

std::vector<std::string> Runtime::all_gather(std::string_view text) {
  session_->engine()->waits().refuse_inside_task("all_gather()");
  mpi::ProgressEngine* progress_engine = session_->progress_engine();
  if (progress_engine == nullptr) return {std::string{text}};
  return progress_engine->gather_texts(mpi::Purpose::all_gather, text);
}

void Runtime::all_reduce_bytes(std::span<std::byte> values,
                               const std::function<void(std::byte*, const std::byte*)>& combine) {
  session_->engine()->waits().refuse_inside_task("all_reduce()");
  mpi::ProgressEngine* progress_engine = session_->progress_engine();
  if (progress_engine == nullptr) return;
  const auto fold = [&](mpi::Bytes& lower, std::span<const std::byte> higher) {
    if (lower.size() != higher.size()) throw UsageError{"they give all_reduce() different numbers of values"};
    combine(lower.data(), higher.data());
  };
  std::ranges::copy(
      progress_engine->all_reduce(mpi::Purpose::all_reduce, {values.begin(), values.end()}, fold),
      values.begin());
}

}  // namespace orrery
