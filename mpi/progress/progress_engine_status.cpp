// The progress engine's part in an inquiry: what it says of this rank, and what a deadlock does to it.

#include <fmt/format.h>

#include "progress/progress_engine.hpp"

namespace orrery::mpi {
namespace {

using enum MessageKind;
constexpr std::initializer_list<MessageKind> work{rts, cts, route, contribution, result, loot, outcome};

}  // namespace

std::int64_t ProgressEngine::posted_less_arrived(std::initializer_list<MessageKind> kinds) const {
  std::uint64_t difference = 0;
  for (const MessageKind kind : kinds)
    difference += transport_.posted(kind) - arrived_[static_cast<std::size_t>(kind)];
  return static_cast<std::int64_t>(difference);
}

Status ProgressEngine::status(bool with_explanation) const {
  const core::ProgressSnapshot progress_snapshot =
      engine_ != nullptr ? engine_->waits().progress_snapshot(with_explanation) : core::ProgressSnapshot{};
  Status status{{.progress = progress_snapshot.progress + collectives_.started(),
                 .posted_less_arrived = posted_less_arrived(work),
                 .awaited_rank = progress_snapshot.awaited_rank},
                progress_snapshot.oldest};
  for (const MessageKind kind : work)
    status.figures.progress += transport_.posted(kind) + arrived_[static_cast<std::size_t>(kind)];

  const bool is_meeting = collectives_.is_open();
  const bool is_waiting = is_meeting || !progress_snapshot.waits_in.empty();
  // Starting devices may take long, and is no stall.
  const bool is_active = progress_snapshot.is_active || engine_ == nullptr;
  // Nodes that wait for anything but a rank or a release are about to run.
  const bool is_stuck =
      progress_snapshot.oldest.codelet.empty() ? is_meeting : progress_snapshot.awaits_others;
  const auto set = [&](Status::Flag flag, bool holds) { status.figures.flags |= holds ? flag : 0U; };
  set(Status::active, is_active);
  set(Status::moving, shared_.moving != 0);
  set(Status::waiting, is_waiting);
  set(Status::meeting, is_meeting);
  set(Status::leaving, collectives_.purpose() == Purpose::leave);
  set(Status::blocked, is_waiting && is_stuck && !is_active && shared_.moving == 0 &&
                           !progress_snapshot.may_be_released && !has_commands_ && !shared_.deadlock);
  if (with_explanation && !is_active) status.explanation.cause = explanation(progress_snapshot);
  return status;
}

std::string ProgressEngine::explanation(const core::ProgressSnapshot& progress_snapshot) const {
  std::string place =
      progress_snapshot.waits_in.empty() ? "outside Orrery" : "in " + progress_snapshot.waits_in;
  if (const auto purpose = collectives_.purpose()) place = describe(*purpose);
  std::string text = fmt::format("rank {} is {}", transport_.position().rank, place);
  text += progress_snapshot.oldest.codelet.empty() ? " with nothing to run, after " + last_call_()
                                                   : ", where " + progress_snapshot.oldest.cause;
  const bool has_submitted_all = collectives_.is_open() || !progress_snapshot.waits_in.empty();
  if (const std::string stray = inbox_.unclaimed_rts(); has_submitted_all && !stray.empty())
    text += fmt::format(" ({})", stray);
  return text;
}

void ProgressEngine::on_deadlock(Failure failure) {
  if (shared_.deadlock) return;
  shared_.deadlock = std::make_shared<const Failure>(std::move(failure));
  outbox_.give_up();
  inbox_.give_up();
  if (victim_) victim_->give_up(shared_.deadlock);
}

core::FailurePtr ProgressEngine::deadlock() {
  const std::scoped_lock lock{step_lock_};
  return shared_.deadlock;
}

}  // namespace orrery::mpi
