#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "workers/box_batch.hpp"
#include "workers/copier.hpp"
#include "workers/durations.hpp"
#include "workers/successors.hpp"
#include "workers/worker.hpp"

namespace orrery::core {

/// Drives one accelerator, of any kind. A task is *held* while its memory is reserved and its inputs arrive,
/// then *issued* to a stream, and *retired* when its event has happened. A task that waits only for issued
/// tasks is not held: it is issued behind them. Short held tasks whose codelet has a batch kernel are issued
/// together.
class Pipeline final : public EngineWorker {
 public:
  Pipeline(const WorkerContext& context, WorkerId id, DeviceId number);

  Step step() override;
  bool has_work() const override;

 private:
  struct Held {
    Node* task;
    bool is_guess;
    bool is_new = true;
    bool reserved = false;
    bool gathered = false;  ///< Every input is here or on its way.
  };
  struct Issued {
    Node* task;
    /// Counts the tasks of all streams.
    std::uint64_t order;
    Durations::Key key;
    double expected_seconds;
    Launch launch;
    /// Of the zeros for its blank operands, if it has any.
    Event zeroing;
    /// Whether its successors may be issued behind it, and the newest edge that `Successors` has.
    bool may_be_followed = true;
    const Edge* seen = nullptr;
    /// Its event happens as soon as it ends.
    bool is_marked = false;
    /// It has shared its launch with the task before it.
    bool continues_batch = false;
    /// It is a sequence that the device has refused.
    bool is_unlaunched = false;
    /// The device's time, shared equally among the kernels that ran together.
    double seconds = 0;
    /// For the recorder: when it was first seen to wait neither for its stream nor for its inputs.
    double start = 0;
    bool awaits_inputs = false;
  };
  struct Stream {
    std::deque<Issued> tasks;
    /// The number of the first of them.
    std::uint64_t retired = 0;
    /// The launches of those that are not box tasks.
    std::size_t kernels = 0;
    /// Of the launch whose tasks are being retired.
    std::exception_ptr fault;
    /// Expected, of all of them and of those since the last mark.
    double seconds = 0;
    double unmarked_seconds = 0;

    bool empty() const { return tasks.empty(); }
    std::size_t size() const { return tasks.size(); }
    bool has_room() const;
    /// For the newest task.
    void expect(double more_seconds);
  };

  bool retire_finished();
  /// The stream's first so many tasks have ended since the last look.
  void note_durations(Stream& stream, std::size_t ended);
  void retire_first(Stream& stream);
  /// A task whose inputs have failed counts as skipped, although the device has run it.
  void record(Stream& stream, bool is_skipped, bool has_succeeded);
  void retire(Node& task, const FailurePtr& failure);
  bool admit();
  bool has_room() const;
  bool prepare();
  void leave_to_host(Node& box_task);
  bool has_synchronous_task() const;
  bool has_only_sequences() const;
  bool issue_held();
  /// Begins the first held task that can begin and is accepted. Returns null if there is none; a task whose
  /// copy has failed is retired instead.
  Node* begin_held(const auto& accept);
  bool issue_successor();
  /// Begins a successor, and adds the events of its predecessors to `events_`. If `stream` is null it chooses
  /// one, and otherwise it takes only a box task.
  Node* begin_successor(Stream*& stream);
  bool begin_claimed(Node& task);
  void issue(Node& task, Stream& stream);
  void issue_kernel(Node& first, Stream& stream);
  /// Begins the held tasks that can share a launch with the first of `batch_`, and adds them to it.
  void gather_batch();
  /// With all the box tasks that can go with it.
  void issue_boxes(Node& first, Stream& stream);
  /// Adds to `bindings_`, and stores the zeros of blank operands.
  Event bind_operands(const Node& task, int stream);
  void note_successors(Stream& stream, std::size_t position);
  void launch_boxes(Stream& stream);
  Issued& append(Node& task, Stream& stream);
  int number_of(const Stream& stream) const {
    return first_compute_stream + static_cast<int>(&stream - streams_.data());
  }
  bool inputs_have_arrived(const Node& task);
  /// Null unless a copy has failed, of those that have ended.
  FailurePtr check_uploads(const Node& task);
  void share_elapsed_time();

  WorkerContext context_;
  WorkerId id_;
  DeviceStager& stager_;
  Device& device_;
  DeviceId number_;
  Copier copier_;

  /// The next to run first.
  std::vector<Held> held_;
  std::vector<Stream> streams_;
  Successors successors_;
  /// The issued tasks are searched for successors that were submitted later, at most once in a step.
  bool may_have_new_edges_ = true;
  Durations durations_;
  BoxBatch boxes_;
  std::uint64_t issued_ = 0;
  NodeList finished_;
  std::uint64_t seen_epoch_ = 0;
  double shared_until_ = 0;

  std::vector<DeviceStager::Upload> uploads_;
  /// What the next launch must wait for.
  std::vector<Event> events_;
  std::vector<Node*> batch_;
  std::vector<detail::Binding> bindings_;
};

}  // namespace orrery::core
