#include "progress/progress_engine.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "progress/rank_links.hpp"
#include "trace/recorder.hpp"

namespace orrery::mpi {
namespace {

template <class Number>
Number fold(ProgressEngine& progress_engine, Purpose purpose, Number value, auto operation) {
  const auto combine = [&](Bytes& lower, auto higher) {
    lower = Writer{}.put(operation(Reader{lower}.get<Number>(), Reader{higher}.get<Number>())).take();
  };
  return Reader{progress_engine.all_reduce(purpose, Writer{}.put(value).take(), combine)}.get<Number>();
}

using core::Step;

}  // namespace

ProgressEngine::ProgressEngine(Transport& transport, core::ProgressContext& progress_context)
    : transport_{transport},
      progress_context_{progress_context},
      shared_{transport, progress_context.driver()},
      broadcast_tree_{transport},
      collectives_{transport},
      deadlock_detector_{transport,
                         progress_context.driver(),
                         {[this](bool with_explanation) { return status(with_explanation); },
                          [this](Failure failure) { on_deadlock(std::move(failure)); }}} {
  progress_context.set_progress_hook(this);
}

void ProgressEngine::start_helper() {
  if (transport_.needs_caller()) return;
  progress_context_.driver().start(
      {.pollable = &helper_, .event_count = &helper_event_count_, .helper = true});
  needs_caller_ = false;
}

ProgressEngine::~ProgressEngine() {
  progress_context_.driver().stop();
  progress_context_.set_progress_hook(nullptr);
}

void ProgressEngine::attach(core::Engine& engine, Options options) {
  const std::scoped_lock lock{step_lock_};
  engine_ = &engine;
  core::Memories& memories = engine.memories();
  shared_.local = {
      .stage = [&engine](core::Node& node) { engine.stage(node); },
      .stage_on_device = [this](core::Node& node) { awaiting_device_.push_back(&node); },
      .complete = [&engine](core::Node& node, const auto& failure) { engine.complete(node, failure); },
      .prefetch = [&memories](core::Datum& datum) { memories.directory.prefetch_to_host(datum); },
      .record_time =
          [&engine](bool on_one_host, std::size_t bytes, double seconds) {
            engine.cost_model().estimator().record(rank_link(on_one_host), bytes, seconds);
          },
      .adopt = [&memories](core::Datum& datum,
                           std::byte* block) { return memories.host.adopt(datum, block); },
      .provide_block =
          [&memories](core::Datum& datum) { memories.host.provide_block(datum, core::Mode::write); },
      .failures = &engine.failures(),
      .heap = memories.host_memory.shared(),
      .recorder = engine.recorder(),
      .is_predicted = engine.is_predicted()};
  for (const core::DeviceId device : options.direct_devices)
    shared_.local.devices.push_back(&memories.devices[device]);
  shared_.neighbours = std::move(options.neighbours);
  shared_.credits.set_allowance(options.credit);
  outbox_.set_detach_budget(options.detach_budget);
  deadlock_detector_.set_abort(options.stall_abort, options.deadlock_ends_job);
  last_call_ = std::move(options.last_call);
  const Enqueue enqueue = std::bind_front(&ProgressEngine::order, this);
  victim_ = std::make_unique<Victim>(transport_, progress_context_.driver(), engine, enqueue);
  thief_ = std::make_unique<Thief>(transport_, engine, shadows_, enqueue);
}

void ProgressEngine::allow_theft_of(Victim::Stealable task) {
  order([this, task = std::move(task)]() mutable { victim_->add(std::move(task)); });
}

void ProgressEngine::stop_stealing() {
  exclusively([this] { thief_->close(); });
  shadows_.clear();
}

void ProgressEngine::exclusively(const std::function<void()>& action) {
  const std::scoped_lock lock{step_lock_};
  action();
}

bool ProgressEngine::has_transfers(Transfers which) const {
  if (shared_.unfinished_nodes == 0) return false;
  // A node that has ended starts its successors, which leave commands, which a step then takes up.
  return which == Transfers::all || !awaits_only_messages_ || engine_->has_deferred_nodes() ||
         has_commands_ || !awaits_only_messages_;
}

void ProgressEngine::wait_for_transfers(std::string_view call, Transfers which) {
  ++shared_.awaiting_threads;
  engine_->waits().until(
      [this, which] { return !has_transfers(which); },
      {.call = call, .on_trouble = core::Waits::OnTrouble::end_job, .may_be_circular = false});
  --shared_.awaiting_threads;
}

void ProgressEngine::count(Statistics& statistics) const {
  outbox_.count(statistics);
  inbox_.count(statistics);
  statistics.tasks_stolen = thief_ ? thief_->tasks_stolen() : 0;
}

void ProgressEngine::step_with(void (DeadlockDetector::*action)()) {
  if (!transport_.is_usable_here() || !transport_.is_open()) return;
  std::unique_lock lock{step_lock_};
  try_progress();
  (deadlock_detector_.*action)();
  try_progress();
  end_step(lock);
  helper_event_count_.notify_one();
}

void ProgressEngine::end_step(std::unique_lock<StepLock>& lock) {
  const std::size_t ended = std::exchange(shared_.ended_nodes, 0);
  const bool only_messages = shared_.open_nodes != 0 && shared_.open_nodes == inbox_.unmatched_messages();
  const bool has_settled = only_messages && (ended != 0 || !awaits_only_messages_);
  if (only_messages != awaits_only_messages_.load(std::memory_order_relaxed))
    awaits_only_messages_ = only_messages;
  const std::vector<core::Node*> receives = std::move(awaiting_device_);
  lock.unlock();
  // An allocation on a device may take milliseconds, in which other threads can make progress.
  for (core::Node* node : receives)
    order([this, node, block = shared_.local.devices.front()->begin_outside_write(*node)] {
      inbox_.on_device_block(*node, block);
    });
  const bool were_the_last = ended != 0 && shared_.unfinished_nodes.fetch_sub(ended) == ended;
  if ((were_the_last || has_settled) && shared_.awaiting_threads != 0) progress_context_.notify();
}

void ProgressEngine::watchdog_tick() { step_with(&DeadlockDetector::on_watchdog_tick); }

void ProgressEngine::look_away() { step_with(&DeadlockDetector::end_round); }

void ProgressEngine::order(Command command) {
  {
    const std::scoped_lock lock{commands_lock_};
    commands_.push_back(std::move(command));
    has_commands_ = true;
  }
  helper_event_count_.notify_one();
}

bool ProgressEngine::run_commands() {
  bool ran = false;
  for (; has_commands_.load(); ran = true) {
    {
      const std::scoped_lock lock{commands_lock_};
      running_.swap(commands_);
      is_open_ = true;  // First, so that `has_work` never drops in between.
      if (awaits_only_messages_.load(std::memory_order_relaxed)) awaits_only_messages_ = false;
      has_commands_ = false;
    }
    for (const Command& command : running_) command();
    running_.clear();
  }
  return ran;
}

Step ProgressEngine::Helper::step() {
  steps_under_way.fetch_add(1, std::memory_order_relaxed);
  const Step step = progress_engine_.step();
  steps_under_way.fetch_sub(1, std::memory_order_relaxed);
  return step;
}

/// A worker that runs long kernels also steps between them, but only a few times.
bool ProgressEngine::Helper::was_relieved() {
  constexpr std::uint64_t many = 8;
  const std::uint64_t steps = all_steps.load(std::memory_order_relaxed);
  return steps - std::exchange(all_steps_seen, steps) >= many;
}

Step ProgressEngine::step() {
  if (!has_work() || !transport_.is_usable_here()) return Step::idle;
  std::unique_lock lock{step_lock_, std::try_to_lock};
  // One idle worker polls, and the others may sleep. The helper naps, so it does not count as that one.
  if (!lock) return helper_.steps_under_way.load(std::memory_order_relaxed) != 0 ? Step::waiting : Step::idle;
  if (!has_work()) return Step::idle;
  helper_.all_steps.store(helper_.all_steps.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  const bool progressed = try_progress() || shared_.ended_nodes != 0;
  end_step(lock);
  if (progressed) return Step::progressed;
  return is_open_.load(std::memory_order_relaxed) ? Step::waiting : Step::idle;
}

bool ProgressEngine::try_progress() {
  // Layouts pack and unpack their data here, also on the program's own thread.
  const core::NonBlockingScope scope{engine_};
  try {
    return progress();
  } catch (const std::exception& error) {
    transport_.abort(fmt::format("rank {} cannot go on: {}", transport_.position().rank, error.what()));
  }
  return false;
}

bool ProgressEngine::progress() {
  if (!shared_.local.devices.empty()) shared_.local.devices.front()->space().device().enter();
  bool progressed = run_commands();
  progressed |= transport_.poll(
      [this](Rank peer, std::span<const std::byte> bytes) { on_message(peer, Reader{bytes}); });
  deadlock_detector_.step();
  outbox_.detach_late_messages();
  if (victim_) {
    victim_->step();
    thief_->step();
  }
  for (inbox_.clear_to_send(); run_commands(); inbox_.clear_to_send()) progressed = true;

  // A collective ends only when the transport is quiet, since the program may then stop calling Orrery, or
  // call MPI itself.
  const bool is_quiet = transport_.is_quiet() && (!victim_ || !thief_->is_open());
  const bool transfers = shared_.open_nodes != 0 || shared_.moving != 0 || outbox_.has_detached() ||
                         (victim_ && victim_->is_open());
  auto outcome = (is_quiet && shared_.moving == 0) || shared_.open_nodes != 0 ? collectives_.take_outcome()
                                                                              : std::nullopt;

  is_moving_.store(shared_.moving != 0, std::memory_order_relaxed);
  const bool is_open = !is_quiet || transfers || collectives_.is_open() || deadlock_detector_.is_open();
  if (is_open != is_open_.load(std::memory_order_relaxed)) is_open_ = is_open;
  if (!outcome) return progressed;
  published_ = std::move(*outcome);
  has_outcome_ = true;
  progress_context_.notify();
  return true;
}

void ProgressEngine::on_message(Rank peer, Reader message) {
  const auto kind = message.get<MessageKind>();
  ++arrived_.at(static_cast<std::size_t>(kind));
  switch (kind) {
    using enum MessageKind;
    case rts: return inbox_.on_rts({peer, message});
    case cts: return outbox_.on_cts(peer, message.get<Cts>());
    case route: return inbox_.on_route(message);
    case contribution:
    case result: return collectives_.on_message(kind, peer, message);
    case question:
    case answer:
    case finding: return deadlock_detector_.on_message(kind, peer, message);
    case offer: return thief_->on_offer(peer, message.get<Offer>());
    case request: return victim_->on_request(peer, message.get<Request>());
    case reply: return thief_->on_reply(peer, message.get<Reply>());
    case loot: return thief_->on_loot(peer, message);
    case outcome: return victim_->on_outcome(peer, message);
  }
}

void ProgressEngine::begin_meeting(Purpose purpose, Bytes value, Collectives::Combine combine) {
  order([this, purpose, value = std::move(value), combine = std::move(combine)]() mutable {
    collectives_.start(purpose, std::move(value), std::move(combine));
  });
}

std::optional<Collectives::Outcome> ProgressEngine::await_meeting(double seconds) {
  const auto has_met = [this] { return has_outcome_.load(); };
  // With a device, a step would change the current one of the program's thread.
  if (shared_.local.devices.empty()) progress_context_.driver().stand_in(helper_, has_met);
  double waited = 0;
  for (; !progress_context_.wait(has_met, core::ProgressContext::watchdog_period); watchdog_tick()) {
    waited += core::ProgressContext::watchdog_period;
    if (waited >= seconds) return std::nullopt;
  }
  if (waited != 0) look_away();
  has_outcome_ = false;
  return std::move(published_);
}

Bytes ProgressEngine::all_reduce(Purpose purpose, Bytes value, const Collectives::Combine& combine) {
  std::unique_lock lock{meeting_mutex_};
  begin_meeting(purpose, std::move(value), combine);
  core::Recorder* recorder = engine_ != nullptr ? engine_->recorder() : nullptr;
  const double start = recorder != nullptr ? recorder->now() : 0;
  Collectives::Outcome outcome = await_meeting(HUGE_VAL).value_or(Collectives::Outcome{});
  if (recorder != nullptr) recorder->waited("the other ranks", start);
  lock.unlock();
  if (outcome.disagreement.empty()) return std::move(outcome.value);
  // Ranks come out of a deadlock in different places.
  if (const core::FailurePtr failure = deadlock()) throw TaskError{*failure};
  throw UsageError{"the ranks disagree: " + outcome.disagreement};
}

std::vector<Bytes> ProgressEngine::all_gather(Purpose purpose, std::span<const std::byte> value) {
  const Bytes all = all_reduce(purpose, Writer{}.put_list(value).take(), [](Bytes& lower, auto higher) {
    lower.insert(lower.end(), higher.begin(), higher.end());
  });
  std::vector<Bytes> values;
  for (Reader reader{all}; !reader.rest().empty();) values.push_back(reader.get_list<Bytes>());
  return values;
}

std::vector<std::string> ProgressEngine::gather_texts(Purpose purpose, std::string_view text) {
  std::vector<std::string> texts;
  for (const Bytes& bytes : all_gather(purpose, std::as_bytes(std::span{text})))
    texts.emplace_back(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return texts;
}

std::int64_t ProgressEngine::sum(Purpose purpose, std::int64_t value) {
  return fold(*this, purpose, value, std::plus{});
}

std::size_t ProgressEngine::least(Purpose purpose, std::size_t value) {
  return fold(*this, purpose, value, std::ranges::min);
}

void ProgressEngine::drain(Purpose purpose, std::initializer_list<MessageKind> kinds) {
  std::int64_t mine = 0;
  do {
    exclusively([&] { mine = posted_less_arrived(kinds); });
  } while (sum(purpose, mine) != 0);
}

std::string ProgressEngine::collect_stray_rts_messages() {
  drain(Purpose::wait, {MessageKind::rts});
  const std::scoped_lock lock{step_lock_};
  std::string stray = inbox_.unclaimed_rts();
  inbox_.forget_rts_messages();
  return stray;
}

bool ProgressEngine::meet_to_leave(double seconds) {
  const std::scoped_lock lock{meeting_mutex_};
  while (leaving_ != Leaving::met) {
    if (std::exchange(leaving_, Leaving::meeting) == Leaving::not_yet)
      begin_meeting(Purpose::leave, {}, [](Bytes&, auto) {});
    const auto outcome = await_meeting(seconds);
    if (!outcome) return false;
    leaving_ = outcome->disagreement.empty() ? Leaving::met : Leaving::not_yet;
  }
  return true;
}

std::string ProgressEngine::leave(std::optional<double> patience) {
  if (!meet_to_leave(patience.value_or(HUGE_VAL))) {
    transport_.abort(
        fmt::format("rank {} is {} because of an exception, and the others go on: ending the job",
                    transport_.position().rank, describe(Purpose::leave)));
  }
  // A message that is left behind could turn up on a later communicator.
  exclusively([this] { deadlock_detector_.close(); });
  using enum MessageKind;
  drain(Purpose::leave, {rts, cts, question, answer, finding, offer, request, reply, loot, outcome});
  const std::scoped_lock lock{step_lock_};
  return inbox_.unclaimed_rts();
}

}  // namespace orrery::mpi
