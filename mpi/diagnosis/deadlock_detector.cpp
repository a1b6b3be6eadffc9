#include "diagnosis/deadlock_detector.hpp"

#include <algorithm>
#include <utility>

#include "support/messages.hpp"

namespace orrery::mpi {
namespace {

/// A waiting rank polls twice a second, even with nothing pending.
constexpr double time_to_answer = 1.5;
constexpr double silence_after_a_question = 4;
/// A rank that is not waiting knows of its own stillness only from the first question on.
constexpr double stillness_of_others = 3;

}  // namespace

DeadlockDetector::DeadlockDetector(Transport& transport, core::Clock& clock, Subject subject)
    : transport_{transport}, clock_{clock}, subject_{std::move(subject)}, me_{transport.position().rank} {}

Status DeadlockDetector::observe(bool with_explanation) {
  Status status = subject_.status(with_explanation);
  const double before = still_;
  still_ = stall_timer_.observe(status.figures.progress, status.is(Status::active), clock_.now());
  if (still_ < before || still_ == 0) {
    ticks_while_still_ = 0;
    is_told_ = false;
  }
  status.figures.still_milliseconds = static_cast<std::int64_t>(still_ * 1000);
  // The second tick began after the last change, so the thread's condition is false in this very state.
  if (ticks_while_still_ < 3) status.figures.flags &= ~Status::blocked;
  if (is_told_) status.figures.flags |= Status::told;
  return status;
}

bool DeadlockDetector::should_ask(double still) const {
  // Rank 0 goes first, so that the others need not.
  const double delay = me_ == 0 ? 2 : 2.6 + 0.8 * me_ / transport_.position().ranks;
  return !is_closed_ && still >= std::min(delay, abort_after_.value_or(delay)) &&
         clock_.now() >= silenced_until_;
}

void DeadlockDetector::on_watchdog_tick() {
  observe(false);
  ++ticks_while_still_;
  if (!should_ask(still_)) frozen_at_.reset();
  if (is_open() || !should_ask(still_)) return;
  const int ranks = transport_.position().ranks;
  ++round_;
  round_began_ = clock_.now();
  statuses_.assign(ranks, std::nullopt);
  owes_answer_.resize(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    if (rank != me_ && !owes_answer_[rank]) ask(rank);
  }
}

void DeadlockDetector::ask(int rank) {
  owes_answer_[rank] = true;
  transport_.post(Rank{rank}, Writer{}.put(MessageKind::question).put(round_).take());
}

void DeadlockDetector::on_message(MessageKind kind, Rank peer, Reader message) {
  if (is_closed_) return;
  if (kind == MessageKind::finding) {
    is_told_ = true;
    if (!message.rest().empty()) subject_.on_deadlock(message.get_failure());
    return;
  }
  const auto round = message.get<std::uint32_t>();
  if (kind == MessageKind::question) {
    if (peer < me_) {
      silenced_until_ = clock_.now() + silence_after_a_question;
      round_began_.reset();
    }
    const Status status = observe(true);
    return transport_.post(
        peer,
        Writer{}.put(MessageKind::answer).put(round).put(status.figures).put(status.explanation).take());
  }
  owes_answer_[peer] = false;
  if (!is_open()) return;
  if (round != round_) return ask(peer);
  statuses_[peer] = Status{message.get<Status::Figures>(), message.get_failure()};
}

void DeadlockDetector::step() {
  if (!round_began_) return;
  if (clock_.now() < *round_began_ + time_to_answer &&
      std::ranges::find(owes_answer_, true) != owes_answer_.end())
    return;
  const double asked_at = *round_began_;
  round_began_.reset();
  statuses_[me_] = observe(true);
  judge(asked_at);
}

void DeadlockDetector::judge(double asked_at) {
  const std::optional<std::uint64_t> before = std::exchange(frozen_at_, frozen_progress(statuses_));
  const std::optional<double> stalled = stalled_seconds(statuses_);
  // A rank that was at work and no longer answers counts as still only from then on.
  last_sign_of_life_ = std::max(last_sign_of_life_, stalled ? asked_at - *stalled : clock_.now());
  if (!stalled) return;
  const bool only_leaving = wait_only_to_leave(statuses_);
  if (only_leaving && clock_.now() - last_sign_of_life_ < core::patience_of_leavers) return;
  if (!only_leaving && frozen_at_ && frozen_at_ == before) {
    Failure deadlock = chain_of_waits(statuses_);
    deadlock.cause = "deadlock: " + deadlock.cause;
    if (aborts_on_deadlock_) transport_.abort(deadlock.cause);
    core::warn(deadlock.cause);
    tell_all(deadlock);
    return subject_.on_deadlock(std::move(deadlock));
  }

  const double seconds = clock_.now() - last_sign_of_life_;
  if (abort_after_ && seconds >= *abort_after_)
    transport_.abort(core::stall_report(seconds, chain_of_waits(statuses_).cause, true));
  const bool is_news =
      std::ranges::none_of(statuses_, [](const auto& status) { return status && status->is(Status::told); });
  if (!is_news || still_ < core::stall_patience - time_to_answer / 2 || seconds < stillness_of_others) return;
  core::warn(core::stall_report(seconds, chain_of_waits(statuses_).cause, false));
  is_told_ = true;
  tell_all(std::nullopt);
}

void DeadlockDetector::tell_all(const std::optional<Failure>& deadlock) {
  Writer writer;
  writer.put(MessageKind::finding);
  if (deadlock) writer.put(*deadlock);
  const Bytes message = writer.take();
  for (int rank = 0; rank < std::ssize(statuses_); ++rank) {
    if (rank != me_ && statuses_[rank]) transport_.post(Rank{rank}, message);
  }
}

void DeadlockDetector::close() {
  is_closed_ = true;
  round_began_.reset();
}

}  // namespace orrery::mpi
