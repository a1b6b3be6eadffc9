#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "memory/memories.hpp"

namespace orrery::core {

/// Tasks that one accelerator runs in order, as a single node of the DAG and a single launch of a graph. The
/// node's operands are all of theirs, and its argument is a `std::shared_ptr<Sequence>`.
///
/// A graph cannot skip or fail one of its tasks. So a node whose inputs are flawed, or whose tasks the device
/// cannot capture, is *unfolded*: its tasks run one by one in its place.
class Sequence {
 public:
  /// It must submit the tasks with `Ordering::covered`, and then complete the node in the role of a hint.
  using Unfold = std::function<void(Node&)>;

  /// `zeroed` are set to zeros before the tasks.
  Sequence(std::vector<Datum*> zeroed, Unfold unfolder)
      : unfold{std::move(unfolder)}, zeroed_{std::move(zeroed)} {}
  Sequence(const Sequence&) = delete;
  Sequence& operator=(const Sequence&) = delete;
  ~Sequence();

  /// Before the first launch. It moves from the task's arguments. See `BoxBatch::add`.
  const Node& append(const detail::Task& task, bool destination_has_contents);
  void for_each(const auto& visit) const {
    for (const Step& step : steps_) visit(step.task);
  }

  /// From the accelerator's pipeline, once the node has begun. Returns nothing, and enqueues nothing, if the
  /// device refuses the tasks.
  std::optional<Event> launch(Memories& memories, DeviceId device, const Worker& worker, int stream,
                              std::span<const Event> after);
  /// Any thread may ask.
  bool is_refused() const { return is_refused_; }

  Unfold unfold;

 private:
  struct Step {
    Node task;
    bool destination_has_contents = false;
  };
  /// A graph has the operands' addresses built in, and those of its stream's library handles.
  struct Captured {
    std::vector<const std::byte*> blocks;
    std::shared_ptr<DeviceGraph> graph;
  };

  void enqueue(Memories& memories, DeviceId device, const Worker& worker, int stream);

  std::vector<Datum*> zeroed_;
  std::deque<Step> steps_;
  /// Each once.
  std::vector<const Datum*> data_;
  std::map<int, Captured> by_stream_;
  std::atomic<bool> is_refused_ = false;
};

extern const detail::Kernel sequence_kernel;

inline bool is_sequence(const Node& node) { return node.kernel == &sequence_kernel; }
inline Sequence& sequence_of(const Node& node) { return *node.arguments_as<std::shared_ptr<Sequence>>(); }
/// For a node that is ready, or whose predecessors have all been issued on `device` by the caller.
bool can_run_as_one(const Node& node, std::optional<DeviceId> device = {});

}  // namespace orrery::core
