#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <orrery/layout.hpp>

#include "graph/action.hpp"
#include "graph/order.hpp"
#include "interfaces/device.hpp"

namespace orrery::core {

class Engine;

/// A copy of the data on one accelerator.
struct Replica {
  std::byte* block = nullptr;
  std::uint64_t version = 0;
  /// When the contents will have arrived. Only that accelerator's pipeline touches it.
  Event ready;
  /// Tasks that hold the replica in place, and those of them that are issued and write it.
  int pins = 0;
  int writers = 0;
  std::uint64_t last_used = 0;
  /// Its position in the memory's list of residents.
  std::size_t slot = 0;
};

/// Where the data lies. Guarded by the lock of `Coherence`.
struct Copies {
  /// 0 while there are no contents.
  std::uint64_t version = 0;
  std::uint64_t host_version = 0;
  std::vector<Replica> replicas;
  /// A copy to the host has been asked for and has not ended. Writers wait for it.
  bool downloading = false;
  /// Nodes that wait for that copy.
  std::vector<Node*> parked;
  /// Serials of the unfinished tasks that may use the data on an accelerator, in order.
  std::vector<std::uint64_t> coming_uses;
  /// The serial of the last task that wrote the data on an accelerator.
  std::uint64_t device_writer = 0;

  bool host_is_current() const { return host_version == version; }
  bool is_current(const Replica& replica) const {
    return replica.block != nullptr && replica.version == version;
  }
};

/// What a layer above the engine keeps with a handle.
class Annex {
 public:
  virtual ~Annex() = default;
};

/// The state behind a handle. It outlives every node that uses it, because the node that deletes it is
/// ordered after them.
struct Datum {
  std::unique_ptr<detail::Layout> layout;
  std::size_t bytes = 0;
  /// The packed form on the host. Null until it is needed, and always for a home that is not packed.
  std::atomic<std::byte*> host{nullptr};
  /// The host has the only copy, so a CPU task needs no lock and no transfer.
  std::atomic<bool> only_on_host{false};
  bool borrowed = false;
  /// Whether the borrowed memory can be the end of an asynchronous copy.
  bool home_is_pinned = false;
  /// Whether a wait brings the data back to the host.
  bool host_home = false;
  /// These two change only when a writer finishes, so the graph orders all access to them.
  bool written = false;
  FailurePtr poison;
  std::atomic<WorkerId> last_writer{WorkerId::none};

  alignas(cache_line) Order order;
  const Engine* engine = nullptr;
  std::unique_ptr<Annex> annex;
  /// The serial of the newest writer submitted. Kept only when there are accelerators.
  std::atomic<std::uint64_t> newest_writer{0};

  Copies copies;

  detail::Binding on_host() const { return {layout.get(), host.load(std::memory_order_acquire)}; }
};

}  // namespace orrery::core
