#pragma once

#include "memory/host_stager.hpp"

namespace orrery::core {

/// Finds room on one accelerator for the operands of ready tasks, and decides which copies they need. It
/// never waits and starts no copy: the accelerator's pipeline does that. Any thread may call it.
class DeviceStager {
 public:
  DeviceStager(DeviceId id, ReplicaDirectory& directory, HostStager& host, Spill* spill)
      : id_{id}, directory_{directory}, here_{directory.devices()[id]}, host_{host}, spill_{spill} {}

  MemorySpace& space() const { return here_.space; }

  // The pipeline calls these in this order for each task.

  enum class Room : std::uint8_t { reserved, later, never };
  struct Upload {
    Datum* datum;
    /// The accelerator to copy from directly; without one, the host.
    std::optional<DeviceId> source;
    bool is_reload = false;  ///< See `MemoryCopy`.
  };
  /// In place of the next three, if all the operands are on the accelerator already.
  [[nodiscard]] bool pin_if_resident(const Node& task);
  /// Brings the operands that stay on the host there, and holds them until `leave_host`. Returns false while
  /// some are on their way. Throws if the host is out of memory.
  [[nodiscard]] bool gather_on_host(Node& task);
  /// Allocates and pins all the other operands or none, evicting as needed.
  [[nodiscard]] Room reserve(const Node& task);
  /// Appends the copies to start now. Returns false while some input must first reach the host's memory.
  [[nodiscard]] bool gather(const Node& task, std::vector<Upload>& uploads);
  void finish_upload(const Upload& upload);
  /// Gives the written operands their new versions. Returns false while a copy still reads one.
  [[nodiscard]] bool begin(const Node& task);
  void finish(const Node& task);
  void leave_host(Node& task);

  /// Reserves, gathers and begins in one step, if the task needs no eviction, no download and at most small
  /// uploads. Otherwise it holds nothing.
  [[nodiscard]] bool try_begin(const Node& task, std::vector<Upload>& uploads);
  /// In place of `begin` and `finish`, for a reserved task that will not run.
  void abandon(const Node& task);

  /// Returns false while the host has no room for the data. Throws if it is out of memory.
  [[nodiscard]] bool begin_download(Datum& datum);
  /// Returns the nodes that were parked. The datum may be deleted as soon as they run.
  std::vector<Node*> finish_download(Datum& datum, bool has_begun);

  // For users of the accelerator's memory other than tasks, such as a network that reaches it.

  /// From a task that has the data there: keeps the replica in place until `unpin`.
  void pin(Datum& datum);
  /// Pins the current version, if this accelerator has it and the host does not. Otherwise returns null.
  const std::byte* pin_if_dirty(Datum& datum);
  void unpin(Datum& datum);
  /// For a node that overwrites its one operand, up to `finish`. Null if that would evict anything, or wait.
  std::byte* begin_outside_write(const Node& node);

 private:
  /// Gives the datum a replica with no contents, and releases the lock meanwhile. If the device refuses, the
  /// budget shrinks until the next wait.
  bool allocate(Datum& datum, ReplicaDirectory::Lock& lock);
  void evict(std::size_t bytes);
  void pin_on_peers(const Node& task);
  void unpin_operands(const Node& task);
  bool add_uploads(const Node& task, std::vector<Upload>& uploads, bool may_use_peers);
  /// The bytes to allocate, unless `try_begin` must fail.
  std::optional<std::size_t> room_to_begin(const Node& task) const;
  bool is_held_up(const Operand& operand) const;
  void begin_writes(const Node& task);
  bool lease_for_copy(const Operand& operand);
  void release_copy(Datum& datum);

  DeviceId id_;
  ReplicaDirectory& directory_;
  DeviceReplicas& here_;
  HostStager& host_;
  Spill* spill_;
};

/// The bytes that the task's operands take of an accelerator's budget.
std::size_t footprint(const Node& task, DeviceId device);

}  // namespace orrery::core
