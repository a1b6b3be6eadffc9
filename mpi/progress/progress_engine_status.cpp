// The messenger's part in an inquiry: what it says of this rank, and what a deadlock does to it.

#include <fmt/format.h>

#include "progress/progress_engine.hpp"

namespace orrery::mpi {
namespace {

using enum MessageKind;
constexpr std::initializer_list<MessageKind> work{offer, grant, route, contribution, result};

}  // namespace

std::int64_t Messenger::posted_less_arrived(std::initializer_list<MessageKind> kinds) const {
  std::uint64_t difference = 0;
  for (const MessageKind kind : kinds)
    difference += transport_.posted(kind) - arrived_[static_cast<std::size_t>(kind)];
  return static_cast<std::int64_t>(difference);
}

Status Messenger::status(bool with_story) const {
  const core::Standing standing =
      line_.engine != nullptr ? line_.engine->waits().standing(with_story) : core::Standing{};
  Status status{{.progress = standing.progress + collectives_.started(),
                 .posted_less_arrived = posted_less_arrived(work),
                 .awaited_rank = standing.awaited_rank},
                standing.oldest};
  for (const MessageKind kind : work)
    status.figures.progress += transport_.posted(kind) + arrived_[static_cast<std::size_t>(kind)];

  const bool is_meeting = collectives_.is_open();
  const bool is_waiting = is_meeting || !standing.waits_in.empty();
  // Starting devices may take long, and is no stall.
  const bool is_active = standing.is_active || line_.engine == nullptr;
  // Nodes that wait for anything but a rank or a release are about to run.
  const bool is_stuck = standing.oldest.codelet.empty() ? is_meeting : standing.awaits_others;
  const auto set = [&](Status::Flag flag, bool holds) { status.figures.flags |= holds ? flag : 0U; };
  set(Status::active, is_active);
  set(Status::moving, line_.moving != 0);
  set(Status::waiting, is_waiting);
  set(Status::meeting, is_meeting);
  set(Status::leaving, collectives_.purpose() == Purpose::leave);
  set(Status::blocked, is_waiting && is_stuck && !is_active && line_.moving == 0 &&
                           !standing.may_be_released && !has_commands_ && !line_.deadlock);
  if (with_story && !is_active) status.story.cause = story(standing);
  return status;
}

std::string Messenger::story(const core::Standing& standing) const {
  std::string place = standing.waits_in.empty() ? "outside Orrery" : "in " + standing.waits_in;
  if (const auto purpose = collectives_.purpose()) place = describe(*purpose);
  std::string text = fmt::format("rank {} is {}", transport_.position().rank, place);
  text += standing.oldest.codelet.empty() ? " with nothing to run, after " + last_call_()
                                          : ", where " + standing.oldest.cause;
  const bool has_submitted_all = collectives_.is_open() || !standing.waits_in.empty();
  if (const std::string stray = inbox_.unclaimed_offer(); has_submitted_all && !stray.empty())
    text += fmt::format(" ({})", stray);
  return text;
}

void Messenger::on_deadlock(Failure failure) {
  if (line_.deadlock) return;
  line_.deadlock = std::make_shared<const Failure>(std::move(failure));
  outbox_.give_up();
  inbox_.give_up();
}

core::FailurePtr Messenger::deadlock() {
  const std::scoped_lock lock{step_lock_};
  return line_.deadlock;
}

}  // namespace orrery::mpi
