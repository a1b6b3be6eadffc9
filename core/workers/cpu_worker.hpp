#pragma once

#include <functional>
#include <vector>

#include "graph/action.hpp"
#include "workers/worker.hpp"

namespace orrery::core {

class Engine;

/// Runs one task at each step, on the host's memory.
class CpuWorker final : public EngineWorker {
 public:
  /// `pace`, if given, is the virtual time that a task takes.
  CpuWorker(Engine& engine, WorkerId id, std::size_t recycle_batch, std::function<double(const Node&)> pace)
      : engine_{engine}, id_{id}, recycle_batch_{recycle_batch}, pace_{std::move(pace)} {}

  Step step() override;
  bool has_work() const override;

 private:
  Step step_tasks();
  void start(Node& task);
  void run(Node& task);
  void retire(Node& task, const FailurePtr& failure);

  Engine& engine_;
  WorkerId id_;
  std::size_t recycle_batch_;
  std::function<double(const Node&)> pace_;

  /// A successor of the last task, which no other worker will see.
  Node* next_ = nullptr;
  /// In virtual time, the task that occupies the core until `paced_until_`.
  Node* paced_ = nullptr;
  double paced_until_ = 0;
  double started_ = 0;
  NodeList finished_;
  std::vector<detail::Binding> bindings_;
};

}  // namespace orrery::core
