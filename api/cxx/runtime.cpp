// The runtime's life, its tasks and its collectives.

#include <orrery/runtime.hpp>

#include "parallel_loop.hpp"
#include "predicted_platform.hpp"
#include "session.hpp"
#include "trace/recorder.hpp"
#include "transport/wire.hpp"

namespace orrery {

Runtime::Runtime(const Settings& settings) : Runtime{Cluster{}, settings} {}

Runtime::Runtime(Cluster cluster, const Settings& settings)
    : Runtime{std::make_unique<api::Session>(
          api::predicted_if_asked({.transport = std::move(cluster.transport_)}, settings), settings)} {}

Runtime::Runtime(std::unique_ptr<api::Session> session)
    : owned_session_{std::move(session)}, session_{owned_session_.get()} {}

Runtime::Runtime(api::Session& session) : session_{&session} {}

Runtime::~Runtime() { api::Session::end(std::move(owned_session_)); }

int Runtime::rank() const { return session_->rank(); }
int Runtime::ranks() const { return session_->ranks(); }
const Machine& Runtime::machine() const { return session_->machine(); }
const std::vector<SettingInForce>& Runtime::settings() const { return session_->settings(); }

Statistics Runtime::statistics() const { return session_->statistics(); }
double Runtime::now() const { return session_->progress_context().driver().now(); }

void Runtime::mark(std::string_view text) {
  if (core::Recorder* recorder = session_->recorder()) recorder->mark(text);
}

TraceSpan::TraceSpan(api::Session& session, std::string_view name)
    : session_{session}, name_{name}, start_{session.progress_context().driver().now()} {}

TraceSpan::~TraceSpan() {
  if (session_.progress_context().is_abandoned()) return;
  if (core::Recorder* recorder = session_.recorder()) recorder->mark(name_, start_);
}

TraceSpan Runtime::span(std::string_view name) { return {*session_, name}; }

void Runtime::submit_untyped(const detail::Task& task) { session_->submit(task); }

std::vector<double> Runtime::speeds_untyped(const detail::Task& task) { return session_->speeds(task); }

void Runtime::parallel_for(std::string_view name, std::span<const double> sizes,
                           const std::function<void(std::size_t)>& work, Site site) {
  session_->waits().refuse_inside_task("parallel_for()");
  api::run_parallel_loop(*session_, name, sizes, work, site);
}

void Runtime::reserve_host_memory(std::size_t bytes) { session_->residency().set_outside_bytes(bytes); }

void Runtime::release_memory() { session_->residency().release_unused(); }

void Runtime::wait() {
  refuse_while_recording("wait()");
  session_->wait();
}

SkippingScope::SkippingScope(api::Session& session) : session_{session} {
  if (!session_.progress_context().is_abandoned()) session_.flow()->add_skipping_scopes(1);
}
SkippingScope::~SkippingScope() {
  if (!session_.progress_context().is_abandoned()) session_.flow()->add_skipping_scopes(-1);
}

SkippingScope Runtime::allow_skipping() {
  refuse_while_recording("allow_skipping(), which the linear algebra calls,");
  return SkippingScope{*session_};
}

std::vector<std::string> Runtime::all_gather(std::string_view text) {
  session_->waits().refuse_inside_task("all_gather()");
  refuse_while_recording("all_gather()");
  mpi::ProgressEngine* progress_engine = session_->progress_engine();
  if (progress_engine == nullptr) return {std::string{text}};
  return progress_engine->gather_texts(mpi::Purpose::all_gather, text);
}

void Runtime::together_untyped(const std::function<void()>& step, std::span<const ErrorKind> kinds) {
  session_->waits().refuse_inside_task("together()");
  // Kind 0 is a task's failure, and kind 1 + k is `kinds[k]`.
  std::optional<api::Peers::Trouble> mine;
  try {
    step();
  } catch (const TaskError& error) {
    const mpi::Bytes failure = mpi::Writer{}.put(error.failure()).take();
    mine = {0, {reinterpret_cast<const char*>(failure.data()), failure.size()}};
  } catch (const std::exception& error) {
    std::size_t kind = kinds.size() - 1;
    while (kind != 0 && !kinds[kind].includes(error)) --kind;
    mine = {1 + kind, error.what()};
  } catch (...) {
    mine = {1, "an exception that is not a std::exception"};
  }
  const auto first = session_->peers().first_trouble(mine, mpi::Purpose::all_gather);
  if (!first) return;
  if (first->kind != 0) return kinds[first->kind - 1].raise(first->message);
  wait();
  // An earlier wait has reported it.
  throw TaskError{mpi::Reader{std::as_bytes(std::span{first->message})}.get_failure()};
}

void Runtime::all_reduce_bytes(std::span<std::byte> values,
                               const std::function<void(std::byte*, const std::byte*)>& combine) {
  session_->waits().refuse_inside_task("all_reduce()");
  refuse_while_recording("all_reduce()");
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
