#pragma once

#include <atomic>
#include <cmath>
#include <deque>
#include <functional>
#include <map>
#include <mutex>

#include "placement_rule.hpp"

namespace orrery::policies {

/// Each task goes where it is expected to finish first, counting the work ahead of it there. Predictions can
/// be wrong, so a queue is placed anew when a guess has been measured, and a worker that runs out takes tasks
/// from one that is no faster at them.
class EarliestFinish final : public PlacementRule {
 public:
  struct Options {
    bool counts_transfers = true;
    /// Whether a parallel task that names no width will get the idle cores.
    bool widens = false;
  };
  EarliestFinish(Queues& queues, Options options);

  core::WorkerId place(core::Node& task, core::WorkerId from) override;
  bool keeps(core::Node& task, core::WorkerId worker) override;
  core::Node* offer(core::WorkerId worker) override;
  bool uses_models() const override { return true; }
  bool finished(const core::Node& task, core::WorkerId worker) override;
  void drain(core::NodeList& tasks) override;

 private:
  struct Load {
    std::size_t tasks = 0;
    double seconds = 0;
  };
  /// Workers that share a queue: all the cores, or one accelerator.
  struct Group {
    core::WorkerId first = core::WorkerId::none;
    std::size_t workers = 0;
    /// The tasks that keep it busy; an accelerator needs a few, to copy for one while it runs another.
    std::size_t capacity = 0;
    std::atomic<std::size_t> unfinished{0};
    /// Of the unfinished tasks, by urgency.
    std::map<int, Load, std::greater<>> loads;
  };
  struct Choice {
    Group* group = nullptr;
    double seconds = 0;     ///< Of the kernel, summed over its workers.
    double end = HUGE_VAL;  ///< From now.
    bool measured = false;
    double copying = 0;
  };

  Group& group_of(core::WorkerId worker);
  double queueing_seconds(const Group& group, int urgency);
  /// The end is infinite if the group is plainly worse than the rival.
  Choice foresee(const core::Node& task, Group& group, const Choice& rival);
  Choice choose(const core::Node& task);
  void commit(core::Node& task, const Choice& choice);
  void withdraw(const core::Node& task, Group& group);
  void take_back(Group& group, core::NodeList& tasks);
  bool reconsider(Group& group);

  Options options_;
  std::deque<Group> groups_;
  std::mutex loads_mutex_;
  /// How many tasks may be placed again. It keeps that to a constant cost for each task.
  std::atomic<std::int64_t> credit_{0};
};

}  // namespace orrery::policies
