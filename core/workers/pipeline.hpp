#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "workers/copier.hpp"
#include "workers/worker.hpp"

namespace orrery::core {

/// Drives one accelerator, of any kind. A task is *held* while its memory is reserved and its inputs arrive,
/// then *issued* to a stream, and *retired* when its event has happened.
class Pipeline final : public EngineWorker {
 public:
  Pipeline(const WorkerContext& context, WorkerId id, DeviceId number);

  Step step() override;
  bool has_work() const override;

 private:
  struct Held {
    Node* task;
    bool is_guess;
    bool reserved = false;
    bool gathered = false;  ///< Every input is here or on its way.
  };
  struct Issued {
    Node* task;
    Launch launch;
    /// The device's time, shared equally among the kernels that ran together.
    double seconds = 0;
    /// For the recorder: when it was first seen to wait neither for its stream nor for its inputs.
    double start = 0;
    bool awaits_inputs = false;
  };
  using Stream = std::deque<Issued>;

  bool retire_finished();
  void record(Stream& stream, bool has_succeeded);
  void retire(Node& task, const FailurePtr& failure);
  bool admit();
  bool has_room() const;
  bool prepare();
  bool has_synchronous_task() const;
  bool issue_held();
  bool issue_successor();
  void issue(Node& task, Stream& stream);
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
  NodeList finished_;
  std::uint64_t seen_epoch_ = 0;
  double shared_until_ = 0;

  std::vector<DeviceStager::Upload> uploads_;
  std::vector<Event> events_;
  std::vector<detail::Binding> bindings_;
};

}  // namespace orrery::core
