#include "session.hpp"

#include <fmt/format.h>

#include <chrono>
#include <thread>
#include <tuple>

#include "blas/threads.hpp"
#include "cpu/openmp_binding.hpp"
#include "open_sessions.hpp"
#include "progress/thread_driver.hpp"
#include "run_trace.hpp"
#include "support/messages.hpp"
#include "uncaught.hpp"

namespace orrery::api {

Session::Session(Platform platform, const Settings& settings)
    : transport_{std::move(platform.transport)}, deadlock_ends_job_{platform.on_failure != nullptr} {
  const devices::WithoutOpenMpBinding unbound;
  if (!platform.driver) platform.driver = std::make_shared<core::ThreadDriver>();
  if (transport_) {
    position_ = transport_->position();
    transport_->before_abort(end_traces);
  }
  report_uncaught_errors(platform.cpu_pace ? 0 : int{rank()});  // Paced ranks share one process.
  if (transport_) transport_->open();
  progress_context_ = std::make_shared<core::ProgressContext>(platform.driver);
  if (ranks() > 1 || (transport_ && platform.sends_messages))
    progress_engine_ = std::make_unique<mpi::ProgressEngine>(*transport_, *progress_context_);

  const Peers peers{progress_engine_.get(), position_};
  if (progress_engine_) peers.together([this] { progress_engine_->start_helper(); });
  Assembly assembly = assemble(platform, settings, peers);
  machine_ = std::move(assembly.machine);
  settings_ = core::describe_settings(assembly.chosen, settings, platform.environment);
  if (platform.predicted) {
    models_.emplace(platform.predicted->learner);
    on_end_ = std::move(platform.predicted->on_end);
  } else {
    models_.emplace(assembly.chosen);
  }
  trace_ = std::make_unique<RunTrace>(assembly.chosen, platform.environment, progress_context_->driver(),
                                      platform.cpu_pace != nullptr);
  trace_->agree(peers);
  assembly.parts.has_recorder = trace_->needs_recorder();
  assembly.parts.progress_context = progress_context_;
  assembly.parts.estimator = models_->learner();
  peers.together([&] { flow_ = std::make_shared<TaskFlow>(std::move(assembly.parts)); });
  engine_ = &flow_->engine();
  engine_->failures().on_each(std::move(platform.on_failure));
  for (const core::Hardware& hardware : engine_->workers()) machine_.workers.push_back(hardware.worker);
  chosen_ = assembly.chosen;
  has_own_policies_ = !settings.policies.empty();
  if (progress_engine_) join_cluster(peers);
  trace_->start(engine_->recorder(), machine_);
  peers.warn_once(models_->load_trouble());
  enrol(*this);
}

void Session::end(std::unique_ptr<Session>&& session) {
  if (session && !session->progress_context_->is_abandoned() && !session->leaves_in_background())
    session.get_deleter()(session.get());
  std::ignore = session.release();
}

// A rank that returns from `main` with an error must reach `exit`, even if the others wait for it in an MPI
// call of the program's. The destructor cannot know whether that is so, and therefore waits only for a while.
bool Session::leaves_in_background() {
  // A policy of the program's may refer to what the program is about to destroy.
  if (!has_peers() || is_unwinding() || !transport_->is_open() || has_own_policies_ ||
      !engine_->scheduler().groups().is_empty() || engine_->must_not_block())
    return false;
  try {
    finish_tasks();
    if (progress_engine_->meet_to_leave(core::stall_patience) || !transport_->detach()) return false;
    flow_->close();
    destroy_in_background(*this);
    return true;
  } catch (const std::exception& error) {
    core::warn(error.what());
    return false;
  }
}

void Session::halt() {
  if (is_halted_.exchange(true)) return;
  engine_->scheduler().pause();
  await_running_kernels();
}

void Session::pause_for_exit() {
  engine_->waits().pause_until_next_wait();
  await_running_kernels();
}

void Session::await_running_kernels() const {
  using namespace std::chrono_literals;
  // One for the process, which may have thousands of simulated ranks.
  static const auto deadline = std::chrono::steady_clock::now() + 1s;
  const int callers = progress_context_->is_abandoned() && core::ThreadDriver::is_descendant() ? 1 : 0;
  while (engine_->waits().busy_workers() > callers && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(1ms);
}

Session::~Session() {
  try {
    finish();
  } catch (const std::exception& error) {
    core::warn(error.what());
  }
  flow_->close();
  progress_context_->driver().stop();
  end_records();
  withdraw(*this);
}

const mpi::ProgressEngine* Session::latest_progress_engine() const {
  return progress_engine_ || former_clusters_.empty() ? progress_engine_.get()
                                                      : former_clusters_.back().progress_engine.get();
}

Statistics Session::statistics() const {
  Statistics statistics = engine_->statistics();
  statistics.planned_replays = flow_->planned_replays();
  if (const mpi::ProgressEngine* progress_engine = latest_progress_engine())
    progress_engine->count(statistics);
  return statistics;
}

void Session::end_records() {
  const mpi::ProgressEngine* progress_engine = latest_progress_engine();
  trace_->end(statistics(),
              progress_engine != nullptr ? progress_engine->bytes_sent() : std::vector<std::uint64_t>{});
  if (on_end_) on_end_(statistics());
}

bool Session::complete_all(std::string_view call, core::Waits::OnTrouble on_trouble) {
  if (progress_engine_ && !transport_->is_open()) return engine_->waits().for_all(call, on_trouble);
  // Tasks that run meanwhile may themselves write parts and begin reductions.
  do {
    flow_->prepare_wait();
    if (!engine_->waits().for_all(call, on_trouble)) return false;
  } while (flow_->has_unsettled());
  return !flow_->return_to_devices() || engine_->waits().for_all(call, on_trouble);
}

void Session::finish_tasks() {
  if (std::exchange(has_finished_tasks_, true)) return;
  if (distributor_) progress_engine_->stop_stealing();
  // An exception may have left this rank alone, with the others waiting for tasks that it never submitted.
  const bool may_be_alone = progress_engine_ && is_unwinding();
  if (progress_engine_ && !transport_->is_open() &&
      (progress_engine_->has_work() || progress_engine_->has_transfers())) {
    transport_->abort("MPI was finalised with transfers pending: call wait() first");
  }
  using enum core::Waits::OnTrouble;
  if (!complete_all("the runtime's destructor", may_be_alone ? give_up : end_job)) {
    transport_->abort(fmt::format("rank {} is leaving because of an exception: ending the job", rank()));
  }
  if (const auto [failure, inherited] = engine_->failures().take();
      failure && !inherited && !(progress_engine_ && progress_engine_->deadlock())) {
    core::warn(fmt::format("never reported by a wait: {}", TaskError{*failure}.what()));
  }
  if (const std::string trouble = models_->save(); !trouble.empty() && rank() == 0) core::warn(trouble);
}

void Session::finish() {
  finish_tasks();
  const bool may_be_alone = is_unwinding();
  constexpr double grace = 10;
  if (!progress_engine_ || !transport_->is_open()) return;
  progress_engine_->leave(may_be_alone ? std::optional{grace} : std::nullopt);
  part_from_peers(may_be_alone);
}

void Session::note_new_kernel(std::atomic<std::uintptr_t>& seen, std::uintptr_t key) {
  if (!has_submitted_.load(std::memory_order_relaxed) && !has_submitted_.exchange(true))
    watch_exit(machine_.workers.size() + 1);
  if (engine_->must_not_block()) return;
  devices::BlasThreads::find_libraries();
  seen.store(key, std::memory_order_relaxed);
}

void Session::wait() {
  core::Waits& waits = engine_->waits();
  progress_context_->refuse_if_abandoned();
  for (auto& entry : kernels_seen_) entry.store(0, std::memory_order_relaxed);
  waits.refuse_inside_task("wait()");
  waits.refuse_while_holding("wait()");
  complete_all("wait()", core::Waits::OnTrouble::throw_error);
  // The search takes milliseconds once tasks have loaded large libraries, and would delay the next
  // submission.
  devices::BlasThreads::find_libraries();
  const core::Failures::Report report = engine_->failures().take();
  core::FailurePtr failure = report.failure;
  try {
    if (distributor_) failure = end_period(report);
  } catch (const UsageError&) {
    has_disagreed_ = true;
    throw;
  }
  if (failure) throw TaskError{*failure};
}

}  // namespace orrery::api
