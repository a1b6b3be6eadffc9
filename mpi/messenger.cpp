#include "messenger.hpp"

#include <fmt/format.h>

#include <utility>

#include "support/messages.hpp"

namespace orrery::mpi {
namespace {

using core::FailurePtr;
using core::Node;
using core::Step;

/// How long a rank waits for the others in a collective before it says so.
constexpr double collective_patience = 60;

}  // namespace

bool Messenger::Relay::on_ready(Node& node) {
  messenger_.order([this, &node] { (messenger_.transfers_.*ready_)(node); });
  return false;
}

bool Messenger::Relay::on_host(Node& node, FailurePtr& failure) {
  messenger_.order([this, &node, failure] { (messenger_.transfers_.*staged_)(node, failure); });
  return false;
}

Messenger::Messenger(Transport& transport, core::Lobby& lobby)
    : transport_{transport},
      lobby_{lobby},
      needs_caller_{transport.needs_caller()},
      transfers_{transport},
      collectives_{transport} {
  lobby.set_background(this);
  if (!needs_caller_) lobby.driver().start({.stepper = this, .bell = &helper_bell_, .helper = true});
}

Messenger::~Messenger() {
  lobby_.driver().stop();
  lobby_.set_background(nullptr);
}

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

Step Messenger::step() {
  if (!has_work() || !transport_.is_usable_here()) return Step::idle;
  const std::unique_lock lock{step_lock_, std::try_to_lock};
  if (!lock || !has_work()) return Step::idle;
  try {
    if (progress()) return Step::progressed;
  } catch (const std::exception& error) {
    transport_.abort(fmt::format("rank {} cannot go on: {}", transport_.position().rank, error.what()));
  }
  return is_open_.load(std::memory_order_relaxed) ? Step::waiting : Step::idle;
}

bool Messenger::progress() {
  bool progressed = run_commands();
  progressed |= transport_.poll([this](int peer, std::span<const std::byte> bytes) {
    Reader message{bytes};
    const auto kind = message.get<MessageKind>();
    const bool is_transfer = kind == MessageKind::offer || kind == MessageKind::grant;
    is_transfer ? transfers_.on_message(kind, peer, message) : collectives_.on_message(kind, peer, message);
  });
  for (transfers_.grant(); run_commands(); transfers_.grant()) progressed = true;

  // A collective ends only when the transport is quiet, since the program may then stop calling Orrery, or
  // call MPI itself.
  const bool is_quiet = transport_.is_quiet();
  auto outcome = is_quiet || transfers_.is_open() ? collectives_.take_outcome() : std::nullopt;
  is_moving_.store(transfers_.is_moving(), std::memory_order_relaxed);
  const bool is_open = !is_quiet || transfers_.is_open() || collectives_.is_open();
  if (is_open != is_open_.load(std::memory_order_relaxed)) is_open_ = is_open;
  if (!outcome) return progressed;
  published_ = std::move(*outcome);
  has_outcome_ = true;
  lobby_.notify();
  return true;
}

Collectives::Outcome Messenger::meet(Purpose purpose, Bytes value, const Collectives::Combine& combine,
                                     std::optional<double> patience) {
  const std::scoped_lock lock{meeting_mutex_};
  order([&] { collectives_.start(purpose, std::move(value), combine); });
  const auto has_met = [this] { return has_outcome_.load(); };
  // The others may have much to do after this rank's last task, so leaving is no stall.
  for (bool quiet = purpose == Purpose::leave;
       !lobby_.wait(has_met, patience.value_or(collective_patience));) {
    const std::string what = fmt::format("rank {} is {}", transport_.position().rank, describe(purpose));
    if (patience) transport_.abort(what + " because of an exception, and the others go on: ending the job");
    if (!std::exchange(quiet, true))
      core::warn(fmt::format("{}, and has waited {} s for the others", what, collective_patience));
  }
  has_outcome_ = false;
  return std::move(published_);
}

Bytes Messenger::all_reduce(Purpose purpose, Bytes value, const Collectives::Combine& combine) {
  Collectives::Outcome outcome = meet(purpose, std::move(value), combine, std::nullopt);
  if (!outcome.disagreement.empty()) throw UsageError{"the ranks disagree: " + outcome.disagreement};
  return std::move(outcome.value);
}

std::vector<Bytes> Messenger::all_gather(Purpose purpose, std::span<const std::byte> value) {
  const Bytes all = all_reduce(purpose, Writer{}.put_list(value).take(), [](Bytes& lower, auto higher) {
    lower.insert(lower.end(), higher.begin(), higher.end());
  });
  std::vector<Bytes> values;
  for (Reader reader{all}; !reader.rest().empty();) values.push_back(reader.get_list<Bytes>());
  return values;
}

void Messenger::leave(std::optional<double> patience) {
  while (!meet(Purpose::leave, {}, [](Bytes&, auto) {}, patience).disagreement.empty()) {
  }
}

}  // namespace orrery::mpi
