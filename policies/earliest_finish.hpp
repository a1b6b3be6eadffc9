#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "interfaces/estimator.hpp"
#include "interfaces/policy.hpp"
#include "task_queue.hpp"

namespace orrery::policies {

/// `dmdas`: each ready task goes where it is expected to finish first, counting the work ahead of it there
/// and the transfers that it needs. The CPU workers share one queue; each accelerator has its own.
class EarliestFinish final : public core::Policy {
 public:
  EarliestFinish(const core::PolicyContext& context, std::shared_ptr<core::Estimator> estimator);

  core::WorkerId push(core::Node& task, core::WorkerId from) override;
  core::Node* pop(core::WorkerId worker) override;
  bool has_work(core::WorkerId worker) const override;
  bool adopt(core::Node& task, core::WorkerId worker) override;
  std::size_t lookahead() const override { return 128; }

  bool watches_tasks() const override { return true; }
  void finished(const core::Node& task, core::WorkerId worker, std::optional<double> seconds) override;

 private:
  struct Load {
    std::size_t tasks = 0;
    double seconds = 0;
  };
  /// Workers that share a queue.
  struct Group {
    TaskQueue queue;
    core::WorkerId first{};
    std::size_t workers = 0;
    std::optional<std::size_t> device;
    /// Of the unfinished tasks, by priority.
    std::map<int, Load, std::greater<>> loads;
  };
  struct Choice {
    Group* group = nullptr;
    double seconds = 0;
  };

  const core::Hardware& hardware(const Group& group) const { return context_.workers[index(group.first)]; }
  std::size_t group_of(core::WorkerId worker) const;
  Choice choose(const core::Node& task);
  void commit(core::Node& task, Choice choice);
  double queueing_seconds(const Group& group, int priority);
  double transfer_seconds(const core::Node& task, const Group& group) const;

  core::PolicyContext context_;
  std::shared_ptr<core::Estimator> estimator_;
  std::deque<Group> groups_;
  std::mutex loads_mutex_;
};

}  // namespace orrery::policies
