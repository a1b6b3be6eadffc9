#pragma once

#include <span>

#include "node/node.hpp"

namespace orrery::core {

/// What a front end may see of a task that it has submitted. It is valid until `Hooks::on_released` returns.
class TaskView {
 public:
  TaskView() = default;
  explicit TaskView(Node& node) : node_{&node} {}
  explicit operator bool() const { return node_ != nullptr; }

  const detail::Kernel* kernel() const { return node_->kernel; }
  template <class T>
  T& arguments_as() const {
    return node_->arguments_as<T>();
  }
  const char* name() const { return node_->name; }
  std::source_location site() const { return node_->site; }
  int priority() const { return node_->priority; }
  double flops() const { return node_->flops; }
  int variant() const { return node_->variant; }
  detail::Parallelism parallelism() const { return node_->parallelism; }
  const detail::Model* model() const { return node_->model.get(); }
  std::span<const Operand> operands() const { return node_->operands; }
  /// `cpus` is the number of CPU workers.
  bool may_run_on(WorkerId worker, std::size_t cpus) const { return node_->runs_on(place_of(worker, cpus)); }

  /// For the session and the layers below it, and not for front ends.
  Node& node() const { return *node_; }

 private:
  Node* node_ = nullptr;
};

}  // namespace orrery::core
