// What the engine tells of itself. Times are by the rank's clock.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <orrery/error.hpp>

#include "scheduling/estimator.hpp"

namespace orrery::core {

/// A kernel's time on a worker.
struct KernelRun {
  WorkerId worker = WorkerId::none;
  int stream = 0;
  double start = 0;
  double end = 0;
  /// What the models measure: on an accelerator, the kernel's share of it.
  double seconds = 0;
  std::optional<Estimate> predicted;
  /// Of a parallel task, with `worker` among them.
  std::vector<WorkerId> thread_team;
  /// For how long its thread was runnable but had no core, as far as that is known.
  double preempted = 0;
};

/// One end of a transfer between ranks.
struct MessageEnd {
  bool is_send = false;
  int peer = 0;
  std::uint64_t bytes = 0;
  /// The same at both ends, and for no other transfer.
  std::uint64_t id = 0;
};

/// Memories are numbered as in `LinkStatistics`.
struct MemoryCopy {
  int from = 0;
  int to = 0;
  std::uint64_t bytes = 0;
  double start = 0;
  double end = 0;
  /// The same contents were there before, and were evicted.
  bool is_reload = false;
};

struct NodeLife {
  std::optional<double> submitted;
  std::optional<double> ready;
  /// The serials of the nodes that it depends on, finished or not.
  std::vector<std::uint64_t> after;
  std::optional<KernelRun> run;
  std::optional<MessageEnd> message;
};

}  // namespace orrery::core
