#include "progress/event_loop.hpp"

#include <algorithm>
#include <exception>
#include <thread>

#include <orrery/error.hpp>

namespace orrery::core {
namespace {

/// Virtual seconds in which only time-outs may pass before the ranks count as deadlocked.
constexpr double longest_silence = 300;

}  // namespace

class EventLoop::RankDriver final : public Driver {
 public:
  RankDriver(EventLoop& loop, int rank) : loop_{loop}, rank_{rank} {}

  double now() const override { return loop_.now(); }
  void set_alarm(double time) override { loop_.set_alarm_for(rank_, time); }
  void start(Job job) override { loop_.ranks_[rank_].pollables.push_back(job.pollable); }
  void stop() override { loop_.ranks_[rank_].pollables.clear(); }
  bool wait(EventCount& /*event_count*/, const std::function<bool()>& done, double seconds) override {
    if (std::this_thread::get_id() != thread_)
      throw UsageError{"in virtual time, only the thread that started the runtime may wait for it"};
    return loop_.wait(rank_, done, seconds);
  }
  bool inside_step() const override { return loop_.stepping_; }

 private:
  EventLoop& loop_;
  int rank_;
  std::thread::id thread_ = std::this_thread::get_id();
};

void EventLoop::add_ranks(int count) {
  ranks_ = std::vector<Rank>(count);
  unended_ = count;
  running_ = 0;
  for (int rank = 0; rank < count; ++rank) wake(rank);
}

std::shared_ptr<Driver> EventLoop::for_this_thread() {
  struct Both {
    EventLoop loop{1};
    RankDriver driver{loop, 0};
  };
  const auto both = std::make_shared<Both>();
  both->loop.add_ranks(1);
  return {both, &both->driver};
}

void EventLoop::set_alarm(double time) {
  for (int rank = 0; rank < std::ssize(ranks_); ++rank) set_alarm_for(rank, time);
}

void EventLoop::run(int ranks, const Program& program) {
  add_ranks(ranks);
  std::exception_ptr first_error;
  std::vector<std::thread> threads;
  threads.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    threads.emplace_back([&, rank] {
      await_turn(rank);
      try {
        program(rank, std::make_shared<RankDriver>(*this, rank));
      } catch (...) {
        if (!first_error) first_error = std::current_exception();
      }
      ranks_[rank].ended = true;
      if (--unended_ != 0) pass_turn();
    });
  }
  for (std::thread& thread : threads) thread.join();
  if (first_error) std::rethrow_exception(first_error);
}

bool EventLoop::wait(int rank, const std::function<bool()>& done, double seconds) {
  ranks_[rank].done = &done;
  ranks_[rank].deadline = now_ + seconds;
  deadlines_.emplace(ranks_[rank].deadline, rank);
  pass_turn();
  await_turn(rank);
  deadlines_.erase({ranks_[rank].deadline, rank});
  ranks_[rank].done = nullptr;
  if (done()) return true;
  if (now_ - last_activity_ > longest_silence) throw Error{"deadlock: no simulated rank can go on"};
  return false;
}

void EventLoop::await_turn(int rank) {
  std::unique_lock lock{mutex_};
  ranks_[rank].turn.wait(lock, [&] { return running_ == rank; });
}

void EventLoop::pass_turn() {
  const int next = next_rank();
  const std::scoped_lock lock{mutex_};
  running_ = next;
  ranks_[next].turn.notify_one();
}

/// The rank that it returns stays awake, since its program may give its pollables work.
int EventLoop::next_rank() {
  for (;;) {
    while (awake_.empty()) advance_time();
    std::swap(awake_[random_() % awake_.size()], awake_.back());
    const int number = awake_.back();
    Rank& rank = ranks_[number];
    const bool progressed = step(rank);
    if (!rank.ended && (rank.done == nullptr || now_ >= rank.deadline || (*rank.done)())) return number;
    rank.is_awake = progressed;
    if (!progressed) awake_.pop_back();
  }
}

bool EventLoop::step(Rank& rank) {
  std::ranges::shuffle(rank.pollables, random_);
  bool progressed = false;
  stepping_ = true;
  for (Pollable* pollable : rank.pollables) progressed |= pollable->step() == Step::progressed;
  stepping_ = false;
  if (progressed) last_activity_ = now_;
  return progressed;
}

void EventLoop::wake(int rank) {
  if (!std::exchange(ranks_[rank].is_awake, true)) awake_.push_back(rank);
}

/// With no rank awake, each that has not ended has a deadline to come.
void EventLoop::advance_time() {
  const double deadline = deadlines_.begin()->first;
  now_ = std::max(now_, alarms_.empty() ? deadline : std::min(deadline, alarms_.top().first));
  if (!alarms_.empty()) last_activity_ = now_;
  for (; !alarms_.empty() && alarms_.top().first <= now_; alarms_.pop()) wake(alarms_.top().second);
  for (; !deadlines_.empty() && deadlines_.begin()->first <= now_; deadlines_.erase(deadlines_.begin()))
    wake(deadlines_.begin()->second);
}

}  // namespace orrery::core
