#pragma once

#include <cstddef>
#include <deque>

#include "device/device.hpp"
#include "memory/memories.hpp"
#include "workers/worker_context.hpp"

namespace orrery::core {

/// The uploads and downloads of one accelerator. Borrowed memory that is not packed or not pinned goes
/// through a block of the pinned pool.
class Copier {
 public:
  Copier(const WorkerContext& context, DeviceId number)
      : context_{context},
        stager_{context.memories.devices[number]},
        device_{stager_.space().device()},
        number_{number} {}

  /// Sets the replica's `ready` event.
  void upload(const DeviceStager::Upload& upload);
  /// Call it before a task retires, since its data may then be deleted.
  bool finish_uploads() { return finish(uploads_); }
  /// Starts the downloads that were asked for, and ends the copies that have happened.
  /// Returns whether it did anything.
  bool step();

  std::size_t uploads_in_flight() const { return uploads_.size(); }
  /// Whether enough are queued to keep the link busy. Further ones could no longer be overtaken.
  bool has_enough_uploads() const;
  bool is_idle() const { return uploads_.empty() && downloads_.empty() && requests_.empty(); }

 private:
  struct Copy {
    Event event;
    Datum* datum;
    std::optional<DeviceId> source;
    std::byte* staging;
    /// When it was enqueued, or else when the one before it ended.
    double start;
    /// It goes to or from the host, and found its link idle.
    bool is_sample;
    bool is_reload = false;
  };

  /// The host's end of a copy.
  struct HostEnd {
    std::byte* block = nullptr;
    /// The same block, if it stands in for the home; otherwise null.
    std::byte* staging = nullptr;
  };

  bool download(Datum& datum);
  void finish_download(Datum& datum, bool begun);
  HostEnd host_end(const Datum& datum, bool is_download) const;
  void record(const Copy& copy, double end) const;
  bool finish(std::deque<Copy>& copies);
  void lose_data(const Datum& datum, const std::exception_ptr& cause);

  WorkerContext context_;
  DeviceStager& stager_;
  Device& device_;
  DeviceId number_;
  std::deque<Datum*> requests_;
  /// When the host last refused all of them.
  std::optional<std::uint64_t> refused_at_;
  std::deque<Copy> uploads_;
  std::deque<Copy> downloads_;
};

}  // namespace orrery::core
