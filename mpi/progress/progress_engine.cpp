#include "progress/progress_engine.hpp"

#include <fmt/format.h>

#include <utility>

#include "support/messages.hpp"

namespace orrery::mpi {
namespace {

template <class Number>
Number fold(Messenger& messenger, Purpose purpose, Number value, auto operation) {
  const auto combine = [&](Bytes& lower, auto higher) {
    lower = Writer{}.put(operation(Reader{lower}.get<Number>(), Reader{higher}.get<Number>())).take();
  };
  return Reader{messenger.all_reduce(purpose, Writer{}.put(value).take(), combine)}.get<Number>();
}

using core::Step;

}  // namespace

Messenger::Messenger(Transport& transport, core::Lobby& lobby)
    : transport_{transport},
      lobby_{lobby},
      needs_caller_{transport.needs_caller()},
      line_{transport},
      fanout_{transport},
      collectives_{transport},
      inquiry_{transport,
               lobby.driver(),
               {[this](bool with_story) { return status(with_story); },
                [this](Failure failure) { on_deadlock(std::move(failure)); }}} {
  lobby.set_background(this);
  if (!needs_caller_) lobby.driver().start({.stepper = &helper_, .bell = &helper_bell_, .helper = true});
}

Messenger::~Messenger() {
  lobby_.driver().stop();
  lobby_.set_background(nullptr);
}

void Messenger::attach(core::Engine& engine, Options options) {
  const std::scoped_lock lock{step_lock_};
  line_.engine = &engine;
  line_.device = options.direct_device;
  line_.credits.set_allowance(options.credit);
  outbox_.set_detach_budget(options.detach_budget);
  inquiry_.set_abort(options.stall_abort, options.deadlock_ends_job);
  last_call_ = std::move(options.last_call);
}

void Messenger::exclusively(const std::function<void()>& action) {
  const std::scoped_lock lock{step_lock_};
  action();
}

void Messenger::wait_for_transfers(std::string_view call) {
  ++line_.awaiting_threads;
  line_.engine->waits().until(
      [this] { return !has_transfers(); },
      {.call = call, .on_trouble = core::Waits::OnTrouble::end_job, .may_be_circular = false});
  --line_.awaiting_threads;
}

void Messenger::count(Statistics& statistics) const {
  outbox_.count(statistics);
  inbox_.count(statistics);
}

void Messenger::step_with(void (Inquiry::*action)()) {
  if (!transport_.is_usable_here() || !transport_.is_open()) return;
  std::unique_lock lock{step_lock_};
  try_progress();
  (inquiry_.*action)();
  try_progress();
  end_step(lock);
  helper_bell_.ring();
}

void Messenger::end_step(std::unique_lock<StepLock>& lock) {
  const std::size_t ended = std::exchange(line_.ended_nodes, 0);
  lock.unlock();
  const bool were_the_last = ended != 0 && line_.unfinished_nodes.fetch_sub(ended) == ended;
  if (were_the_last && line_.awaiting_threads != 0) lobby_.notify();
}

void Messenger::glance() { step_with(&Inquiry::on_glance); }

void Messenger::look_away() { step_with(&Inquiry::end_round); }

void Messenger::order(Command command) {
  {
    const std::scoped_lock lock{commands_lock_};
    commands_.push_back(std::move(command));
    has_commands_ = true;
  }
  helper_bell_.ring();
}

bool Messenger::run_commands() {
  bool ran = false;
  for (; has_commands_.load(); ran = true) {
    {
      const std::scoped_lock lock{commands_lock_};
      running_.swap(commands_);
      is_open_ = true;  // First, so that `has_work` never drops in between.
      has_commands_ = false;
    }
    for (const Command& command : running_) command();
    running_.clear();
  }
  return ran;
}

Step Messenger::Helper::step() {
  steps_under_way.fetch_add(1, std::memory_order_relaxed);
  const Step step = messenger_.step();
  steps_under_way.fetch_sub(1, std::memory_order_relaxed);
  return step;
}

Step Messenger::step() {
  if (!has_work() || !transport_.is_usable_here()) return Step::idle;
  std::unique_lock lock{step_lock_, std::try_to_lock};
  // One idle worker polls, and the others may sleep. The helper naps, so it does not count as that one.
  if (!lock) return helper_.steps_under_way.load(std::memory_order_relaxed) != 0 ? Step::waiting : Step::idle;
  if (!has_work()) return Step::idle;
  const bool progressed = try_progress() || line_.ended_nodes != 0;
  end_step(lock);
  if (progressed) return Step::progressed;
  return is_open_.load(std::memory_order_relaxed) ? Step::waiting : Step::idle;
}

bool Messenger::try_progress() {
  // Layouts pack and unpack their data here, also on the program's own thread.
  const core::NonBlockingScope scope{line_.engine};
  try {
    return progress();
  } catch (const std::exception& error) {
    transport_.abort(fmt::format("rank {} cannot go on: {}", transport_.position().rank, error.what()));
  }
  return false;
}

bool Messenger::progress() {
  if (line_.device) line_.engine->coherence().device(*line_.device).enter();
  bool progressed = run_commands();
  progressed |= transport_.poll(
      [this](int peer, std::span<const std::byte> bytes) { on_message(peer, Reader{bytes}); });
  inquiry_.step();
  outbox_.detach_late_messages();
  for (inbox_.grant(); run_commands(); inbox_.grant()) progressed = true;

  // A collective ends only when the transport is quiet, since the program may then stop calling Orrery, or
  // call MPI itself.
  const bool is_quiet = transport_.is_quiet();
  const bool transfers = line_.open_nodes != 0 || line_.moving != 0 || outbox_.has_detached();
  auto outcome =
      (is_quiet && line_.moving == 0) || line_.open_nodes != 0 ? collectives_.take_outcome() : std::nullopt;

  is_moving_.store(line_.moving != 0, std::memory_order_relaxed);
  const bool is_open = !is_quiet || transfers || collectives_.is_open() || inquiry_.is_open();
  if (is_open != is_open_.load(std::memory_order_relaxed)) is_open_ = is_open;
  if (!outcome) return progressed;
  published_ = std::move(*outcome);
  has_outcome_ = true;
  lobby_.notify();
  return true;
}

void Messenger::on_message(int peer, Reader message) {
  const auto kind = message.get<MessageKind>();
  ++arrived_.at(static_cast<std::size_t>(kind));
  switch (kind) {
    using enum MessageKind;
    case offer: return inbox_.on_offer({peer, message});
    case grant: return outbox_.on_grant(peer, message.get<Grant>());
    case route: return inbox_.on_route(message);
    case contribution:
    case result: return collectives_.on_message(kind, peer, message);
    case question:
    case answer:
    case finding: return inquiry_.on_message(kind, peer, message);
  }
}

Collectives::Outcome Messenger::meet(Purpose purpose, Bytes value, const Collectives::Combine& combine,
                                     std::optional<double> patience) {
  const std::scoped_lock lock{meeting_mutex_};
  order([&] { collectives_.start(purpose, std::move(value), combine); });
  const auto has_met = [this] { return has_outcome_.load(); };
  // With a device, a step would change the current one of the program's thread.
  if (!line_.device) lobby_.driver().stand_in(helper_, has_met);
  double waited = 0;
  for (; !lobby_.wait(has_met, core::Lobby::glance); glance()) {
    waited += core::Lobby::glance;
    if (!patience || waited < *patience) continue;
    transport_.abort(
        fmt::format("rank {} is {} because of an exception, and the others go on: ending the job",
                    transport_.position().rank, describe(purpose)));
  }
  if (waited != 0) look_away();
  has_outcome_ = false;
  return std::move(published_);
}

Bytes Messenger::all_reduce(Purpose purpose, Bytes value, const Collectives::Combine& combine) {
  Collectives::Outcome outcome = meet(purpose, std::move(value), combine, std::nullopt);
  if (outcome.disagreement.empty()) return std::move(outcome.value);
  // Ranks come out of a deadlock in different places.
  if (const core::FailurePtr failure = deadlock()) throw TaskError{*failure};
  throw UsageError{"the ranks disagree: " + outcome.disagreement};
}

std::vector<Bytes> Messenger::all_gather(Purpose purpose, std::span<const std::byte> value) {
  const Bytes all = all_reduce(purpose, Writer{}.put_list(value).take(), [](Bytes& lower, auto higher) {
    lower.insert(lower.end(), higher.begin(), higher.end());
  });
  std::vector<Bytes> values;
  for (Reader reader{all}; !reader.rest().empty();) values.push_back(reader.get_list<Bytes>());
  return values;
}

std::vector<std::string> Messenger::gather_texts(Purpose purpose, std::string_view text) {
  std::vector<std::string> texts;
  for (const Bytes& bytes : all_gather(purpose, std::as_bytes(std::span{text})))
    texts.emplace_back(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return texts;
}

std::int64_t Messenger::sum(Purpose purpose, std::int64_t value) {
  return fold(*this, purpose, value, std::plus{});
}

std::size_t Messenger::least(Purpose purpose, std::size_t value) {
  return fold(*this, purpose, value, std::ranges::min);
}

void Messenger::drain(Purpose purpose, std::initializer_list<MessageKind> kinds) {
  std::int64_t mine = 0;
  do {
    exclusively([&] { mine = posted_less_arrived(kinds); });
  } while (sum(purpose, mine) != 0);
}

std::string Messenger::collect_stray_offers() {
  drain(Purpose::wait, {MessageKind::offer});
  const std::scoped_lock lock{step_lock_};
  std::string stray = inbox_.unclaimed_offer();
  inbox_.forget_offers();
  return stray;
}

std::string Messenger::leave(std::optional<double> patience) {
  while (!meet(Purpose::leave, {}, [](Bytes&, auto) {}, patience).disagreement.empty()) {
  }
  // A message that is left behind could turn up on a later communicator.
  exclusively([this] { inquiry_.close(); });
  using enum MessageKind;
  drain(Purpose::leave, {offer, grant, question, answer, finding});
  const std::scoped_lock lock{step_lock_};
  return inbox_.unclaimed_offer();
}

}  // namespace orrery::mpi
