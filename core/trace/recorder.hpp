#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "progress/clock.hpp"
#include "support/spin_lock.hpp"
#include "trace/records.hpp"
#include "trace/tally.hpp"
#include "trace/trace_file.hpp"

namespace orrery::core {

struct Memories;
class CostModel;
class TraceText;

/// Watches one rank's engine, for its statistics and its trace. An engine that is asked for neither has none.
/// It keeps only the unfinished nodes and a bounded buffer, which whoever fills it writes out. Any thread may
/// call it.
class Recorder {
 public:
  Recorder(const CostModel& cost_model, const Memories& memories, const Clock& clock);
  ~Recorder();

  struct Trace {
    TraceFile file;
    int rank;
    /// What the rank's clock shows at the trace's time 0.
    double origin;
    bool is_simulated;
  };
  /// Appends to the file from now on.
  void open(const Trace& trace, const Machine& machine);
  bool is_tracing() const { return is_tracing_.load(std::memory_order_relaxed); }
  /// If that fails, it warns and stops tracing.
  void flush();
  /// Marks the rank as having ended in order.
  void close();
  /// Writes what it has and no more, so that the end of the process cannot tear the file.
  void cut_short();

  std::string summary(const Tally::Run& run) const;

  double now() const { return clock_.now(); }

  // The life of a node, in this order.
  void depends(const Node& node, std::uint64_t serial);
  void submitted(const Node& node, std::span<const std::uint64_t> after);
  void ready(const Node& node);
  /// Before the models learn from it.
  void ran(const Node& task, KernelRun run, bool is_modelled);
  void carries(const Node& node, const MessageEnd& message);
  void finished(const Node& node, const Failure* failure);

  void copied(const MemoryCopy& copy);
  /// These two end now. A mark with no start is an instant.
  void waited(std::string_view call, double start);
  void mark(std::string_view text, std::optional<double> start = {});

 private:
  /// Makes a change under the lock, unless there is no trace.
  void trace(const auto& change);
  void note_memory(double time);

  const CostModel& cost_model_;
  const Memories& memories_;
  const Clock& clock_;

  /// Taken first.
  std::mutex file_mutex_;
  std::optional<TraceFile> file_;

  std::atomic<bool> is_tracing_{false};
  mutable SpinLock mutex_;
  Tally tally_;
  std::unique_ptr<TraceText> text_;
  std::size_t buffer_bytes_ = 0;
  /// Nodes are recycled, so this grows no further than the graph.
  std::unordered_map<const Node*, NodeLife> lives_;
  std::vector<std::size_t> memory_;
};

}  // namespace orrery::core
