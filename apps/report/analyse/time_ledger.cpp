#include "report/analyse/time_ledger.hpp"

namespace orrery::report {

TimeLedger::TimeLedger(const Recording& recording, double start)
    : recording_{recording},
      now_{start},
      accounts_(recording.workers.size(), {.since = start}),
      copies_by_rank_(recording.ranks.size()) {}

void TimeLedger::advance(double time) {
  if (time <= now_) return;
  if (const double tasks = front_.total(); tasks > 0)
    front_time_.add(front_, (time - now_) / tasks);
  else
    front_time_[copies_ > 0 ? Use::copies : messages_ > 0 ? Use::network : Use::submission] += time - now_;
  now_ = time;
}

void TimeLedger::count_task(Index worker, Stage stage, int change) {
  book(worker);
  add_to_front(worker, -1);
  accounts_[worker][stage] += change;
  add_to_front(worker, 1);
}

void TimeLedger::count_copy(int rank, int change) {
  copies_ += change;
  int& copies = copies_by_rank_[rank];
  const Index first = recording_.ranks[rank].first_worker;
  const Index affected = (copies > 0) == (copies + change > 0) ? 0 : recording_.ranks[rank].workers;
  for (Index worker = first; worker < first + affected; ++worker) {
    book(worker);
    add_to_front(worker, -1);
  }
  copies += change;
  for (Index worker = first; worker < first + affected; ++worker) add_to_front(worker, 1);
}

std::vector<TimeUse> TimeLedger::close() {
  std::vector<TimeUse> uses;
  for (Index worker = 0; worker < accounts_.size(); ++worker) {
    book(worker);
    uses.push_back(accounts_[worker].booked);
  }
  return uses;
}

std::optional<Use> TimeLedger::own_use(Index worker) const {
  const Account& account = accounts_[worker];
  if (account[Stage::running_task] > 0) return Use::tasks;
  if (account[Stage::running_chore] > 0) return Use::chores;
  if (account[Stage::ready] > 0)
    return copies_by_rank_[recording_.workers[worker].rank] > 0 ? Use::copies : Use::overhead;
  if (account[Stage::in_transit] > 0) return Use::network;
  if (account[Stage::unreleased] > 0) return Use::submission;
  return std::nullopt;
}

void TimeLedger::add_to_front(Index worker, int sign) {
  const Account& account = accounts_[worker];
  const int running = account[Stage::running_task] + account[Stage::running_chore];
  front_[Use::dependencies] += sign * running;
  if (account[Stage::ready] == 0) {
    front_[Use::network] += sign * account[Stage::in_transit];
    front_[Use::submission] += sign * account[Stage::unreleased];
    return;
  }
  // With a queue at this worker, its other tasks would gain nothing by coming sooner.
  const int backlog = account[Stage::ready] + account[Stage::in_transit] + account[Stage::unreleased];
  front_[running > 0 ? Use::imbalance : *own_use(worker)] += sign * backlog;
}

void TimeLedger::book(Index worker) {
  Account& account = accounts_[worker];
  if (account.since == now_) return;
  if (const auto use = own_use(worker)) {
    account.booked[*use] += now_ - account.since;
  } else {
    for (const Use cause : idle_causes)
      account.booked[cause] += front_time_[cause] - account.front_time_since[cause];
  }
  account.since = now_;
  account.front_time_since = front_time_;
}

}  // namespace orrery::report
