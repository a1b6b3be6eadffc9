#pragma once

#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "progress/driver.hpp"

namespace orrery::core {

/// Real time, and a thread for each job.
class ThreadDriver : public Driver {
 public:
  ~ThreadDriver() override { ThreadDriver::stop(); }

  double now() const override;
  void set_alarm(double /*time*/) override {}

  void start(Job job) override;
  void stop() override;
  bool wait(EventCount& event_count, const std::function<bool()>& done, double seconds) override;
  void stand_in(Pollable& pollable, const std::function<bool()>& done) override;
  bool inside_step() const override;
  /// Whether the caller is a thread of any such driver, or was started by one, as a kernel's OpenMP team is.
  static bool is_descendant();

 protected:
  /// Steps a worker on the calling thread until `stopping`. Whoever sets that must notify all on the job's
  /// event count.
  void run_worker(const Job& job, const std::atomic<bool>& stopping) const;

 private:
  struct Thread {
    std::thread thread;
    EventCount* event_count;
  };

  void give_lead(const Pollable& pollable) const;
  void run_helper(const Job& job);

  std::atomic<bool> stopping_{false};
  std::atomic<int> waiting_threads_{0};
  std::mutex mutex_;
  std::vector<Thread> threads_;
};

}  // namespace orrery::core
