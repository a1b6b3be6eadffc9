#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>

#include "node/action.hpp"

namespace orrery::core {

/// Makes failures, passes them along the data, and keeps the one that the next wait reports.
/// Any thread may call it.
class Failures {
 public:
  struct Report {
    FailurePtr failure;
    /// It reached this rank's node as poison, so the original, if there is one, tells more.
    bool inherited = false;
  };

  explicit Failures(int rank) : rank_{rank} {}
  /// For a rank that joins a cluster late.
  void set_rank(int rank) { rank_ = rank; }

  FailurePtr make(const Node& node, std::string cause, std::int64_t code = 0) const;
  FailurePtr make(const Node& node, const std::exception_ptr& exception) const;

  /// Why the node cannot use its inputs, or null. The node must be ready.
  FailurePtr check_inputs(const Node& node) const;
  /// Likewise, once its inputs have been copied: one of the copies may have failed.
  FailurePtr check_copies(const Node& node) const {
    return has_broken_down_.load(std::memory_order_acquire) ? breakdown_for(node) : nullptr;
  }
  /// Poisons the node's outputs, or cures them.
  void settle(const Node& node, const FailurePtr& failure);
  /// A copy of the datum has failed. No node reads any data after this, and every later wait reports it. Call
  /// it before the copy's waiters go on.
  void break_down(const char* activity, const Datum& datum, const std::exception_ptr& cause);
  FailurePtr breakdown() const;

  /// The earliest failure since the last call.
  Report take();
  /// For a front end that cannot report a failure later. It is told whether the failure concerns foreign data
  /// or a task with hooks, or is a breakdown. Set it before any node exists.
  using Observer = std::function<void(const Failure&, bool is_foreign)>;
  void on_each(Observer observer) { observer_ = std::move(observer); }

 private:
  FailurePtr breakdown_for(const Node& node) const;

  std::atomic<int> rank_;
  std::atomic<bool> has_broken_down_{false};
  Observer observer_;
  mutable std::mutex mutex_;
  Report earliest_;
  std::uint64_t earliest_serial_ = 0;
  FailurePtr breakdown_;
};

}  // namespace orrery::core
