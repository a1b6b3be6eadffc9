#include "workers/event_loop.hpp"

#include <algorithm>
#include <exception>
#include <limits>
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
  void set_alarm(double time) override { loop_.set_alarm(time); }
  void start(Job job) override { loop_.jobs_.push_back({rank_, job.stepper}); }
  void stop() override {
    std::erase_if(loop_.jobs_, [this](const RankJob& job) { return job.rank == rank_; });
  }
  bool wait(Bell& /*bell*/, const std::function<bool()>& done, double seconds) override {
    return loop_.wait(rank_, done, seconds);
  }
  bool inside_step() const override { return loop_.stepping_; }

 private:
  EventLoop& loop_;
  int rank_;
};

void EventLoop::run(int ranks, const Program& program) {
  ranks_ = std::vector<Rank>(ranks);
  running_ = 0;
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
      if (!std::ranges::all_of(ranks_, &Rank::ended)) pass_turn();
    });
  }
  for (std::thread& thread : threads) thread.join();
  if (first_error) std::rethrow_exception(first_error);
}

bool EventLoop::wait(int rank, const std::function<bool()>& done, double seconds) {
  ranks_[rank].done = &done;
  ranks_[rank].deadline = now_ + seconds;
  pass_turn();
  await_turn(rank);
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

int EventLoop::next_rank() {
  for (;;) {
    const bool progressed = step_all();
    const std::size_t offset = random_();
    for (std::size_t turn = 0; turn < ranks_.size(); ++turn) {
      const std::size_t number = (offset % ranks_.size() + turn) % ranks_.size();
      const Rank& rank = ranks_[number];
      if (!rank.ended && (rank.done == nullptr || now_ >= rank.deadline || (*rank.done)())) {
        return static_cast<int>(number);
      }
    }
    if (!progressed) advance_time();
  }
}

bool EventLoop::step_all() {
  std::ranges::shuffle(jobs_, random_);
  bool progressed = false;
  stepping_ = true;
  for (const RankJob& job : jobs_) progressed |= job.stepper->step() == Step::progressed;
  stepping_ = false;
  if (progressed || !alarms_.empty()) last_activity_ = now_;
  return progressed;
}

void EventLoop::advance_time() {
  double next = std::numeric_limits<double>::infinity();
  for (const Rank& rank : ranks_) {
    if (!rank.ended) next = std::min(next, rank.deadline);
  }
  if (!alarms_.empty() && alarms_.top() <= next) {
    next = alarms_.top();
    alarms_.pop();
  }
  now_ = std::max(now_, next);
}

}  // namespace orrery::core
