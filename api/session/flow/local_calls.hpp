#pragma once

// The calls of one rank that are not tasks: the program's own access, hints, brief work and messages. Each
// has its place in the order of its data. None waits, unless it says so.

#include "engine/host_acquire.hpp"
#include "flow/task_flow.hpp"
#include "progress/point_to_point.hpp"

namespace orrery::api {

using core::HostAcquire;

/// The program's own access to a datum.
struct Acquire {
  Access access;
  std::source_location site;
  /// See `HostAcquire::Claim`.
  const char* call = nullptr;
  /// Without one, the caller must pass the result to `HostAcquire::await`.
  HostAcquire::Callback on_granted;
  /// If set, the access takes its turn with this mode, and needs nothing on the host.
  std::optional<Mode> turn;
  /// With a `turn`: the data comes to that accelerator, and stays until `DeviceStager::unpin`.
  std::optional<core::DeviceId> device;
  /// Runs on that accelerator's worker when the data is there.
  std::function<void(detail::Binding)> on_device;
  /// If set, a read directly follows the access, so that a writer can give up its right to write alone.
  HostAcquire::Callback on_read_granted;
};
std::shared_ptr<HostAcquire> acquire(TaskFlow& flow, Acquire request);
/// Whether an access would be granted at once.
bool is_free(TaskFlow& flow, const Datum& datum, bool for_writing);

/// Has the data brought to a worker's memory, or else the host's.
void prefetch(TaskFlow& flow, Datum& datum, std::optional<int> worker, std::source_location site);
/// Likewise, with any mode. `on_device` is as for `Acquire`.
Ticket visit(TaskFlow& flow, Access access, core::DeviceId device,
             std::function<void(detail::Binding)> on_device);
/// Has the data written back, and evicted before any other.
void set_aside(TaskFlow& flow, Datum& datum, std::source_location site);

struct HostWork {
  const char* name;
  std::span<const Access> accesses;
  std::source_location site;
  std::span<const Ticket> after;
  /// The work itself says which of the written operands have contents.
  bool sets_written = false;
};
using Work = std::function<void(std::span<const core::Operand>)>;
/// Brief work, on whichever thread finds the operands on the host. It is skipped if they are poisoned.
Ticket run_on_host(TaskFlow& flow, const HostWork& outline, Work work = nullptr);

/// If there is work, it runs once the message and `after` have ended, and never within this call.
Ticket post(TaskFlow& flow, mpi::PointToPoint& messages, const mpi::PointToPoint::Message& message,
            Work work = nullptr, std::vector<Ticket> after = {});

bool has_finished(TaskFlow& flow, Ticket ticket);
Ticket last_writer(TaskFlow& flow, const Datum& datum);

}  // namespace orrery::api
