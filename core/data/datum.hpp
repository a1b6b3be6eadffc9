#pragma once

#include <algorithm>
#include <any>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <orrery/layout.hpp>

#include "data/data_name.hpp"
#include "data/flaws.hpp"
#include "device/device.hpp"
#include "node/action.hpp"
#include "node/order.hpp"
#include "support/assert.hpp"

namespace orrery::core {

class Engine;
struct Datum;

/// The base of what the layer that splits data keeps with each part.
struct PartitionEntry {};

/// A copy of the data on one accelerator, or on a host that has a limit.
struct Replica {
  std::byte* block = nullptr;
  std::uint64_t version = 0;
  /// When the contents will have arrived. Only that accelerator's pipeline touches it.
  Event ready;
  /// Some task has finished with the contents, so they have arrived.
  bool complete = false;
  /// Tasks and copies that hold the replica in place.
  int pins = 0;
  /// Tasks that write it, and have been issued but not retired.
  int writers = 0;
  std::uint64_t last_used = 0;
  /// Its position in the memory's list of residents.
  std::size_t slot = 0;

  void pin() { ++pins; }
  void unpin() {
    ORRERY_ASSERT(pins > 0);
    --pins;
  }
};

/// Where the data lies. Guarded by the lock of `ReplicaDirectory`.
struct Copies {
  /// 0 while there are no contents.
  std::uint64_t version = 0;
  std::uint64_t host_version = 0;
  std::vector<Replica> replicas;
  /// A copy to the host has been asked for and has not ended. Writers wait for it.
  bool downloading = false;
  /// The version in the spill file, its place there, and whether it is being saved or loaded.
  std::uint64_t disk_version = 0;
  std::optional<std::uint64_t> disk_offset;
  bool on_disk_job = false;
  /// The data was loaded from disk for an upload, and stays leased until that upload starts. Otherwise two
  /// uploads could evict each other's data for ever.
  bool kept_for_copy = false;
  /// While there are any, the data's place on the host outlasts discards and is not spilled.
  int anchors = 0;
  /// The accelerator whose replica is the program's own memory. That one keeps its block when it is outdated,
  /// and is not among the residents. It never changes, so it may be read with no lock.
  std::optional<DeviceId> home;
  /// Nodes that wait for a download or a disk job.
  std::vector<Node*> parked;
  /// Serials of the unfinished tasks that may use the data in a bounded memory, in order.
  std::vector<std::uint64_t> coming_uses;
  std::size_t coming_writers = 0;
  /// For the trace: the version that an accelerator has last evicted.
  std::uint64_t evicted_version = 0;

  bool host_is_current() const { return host_version == version; }
  bool is_current(const Replica& replica) const {
    return replica.block != nullptr && replica.version == version;
  }
};

/// What a layer above the engine keeps with a handle.
class Extension {
 public:
  virtual ~Extension() = default;

  /// Whether the contents here are a copy of another rank's, which that layer bounds itself.
  virtual bool is_copy() const = 0;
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
  /// Other ranks may hold its block on the host too, so a writer must first make sure that they do not.
  std::atomic<bool> is_lent{false};
  /// Other ranks of the host may come to read it, so its blocks are to be shared ones.
  bool is_for_neighbours = false;
  /// The NUMA domain of its block on the host.
  std::uint16_t domain = 0;
  /// On the host it lies in a home, and not in a block of the engine's.
  bool borrowed = false;
  /// Whether the borrowed memory can be the end of an asynchronous copy.
  bool home_is_pinned = false;
  /// In a prediction the contents mean nothing, so the caller's memory, which may map a file, is never
  /// written.
  bool is_write_protected = false;
  /// Whether a wait brings the data back to the host.
  bool host_home = false;
  /// These two change only when a writer finishes, so the graph orders all access to them.
  bool written = false;
  FailurePtr poison;
  std::atomic<WorkerId> last_writer{WorkerId::none};
  Turn turn;
  /// Empty unless only some of the entries are poisoned or unwritten. The graph orders access to it too.
  Flaws flaws;
  /// It counts as written and holds zeros, which its first user has yet to store. No other may run beside
  /// that one.
  bool is_blank = false;
  /// The core seconds of the tasks that its owner has drawn to this rank, since the last rebalancing.
  std::atomic<double> weight{0};

  /// Workers write the lines above, and the submitter those below. Intel's cores fetch lines in pairs.
  alignas(2 * cache_line) Order order;
  Engine* engine = nullptr;
  std::unique_ptr<Extension> extension;
  /// Set once the data has parts, is one, or has been reduced into.
  std::atomic<PartitionEntry*> member{nullptr};
  /// It is distributed. A single rank knows that too, so that it refuses what several would.
  bool has_owner = false;
  /// It is borrowed memory on its first owner, though not on this rank.
  bool is_lent_elsewhere = false;
  /// It is borrowed from an accelerator, on whichever rank owns it.
  bool is_lent_by_device = false;
  /// Another front end than the C++ one has made it.
  bool is_foreign = false;
  /// Its deletion has been submitted.
  bool is_dropped = false;
  /// The runtime has made it to take the place of a handle of the program's in some tasks.
  bool is_stand_in = false;
  /// A handle and its stand-ins have the same number here, by which a child finds its parent's operand. It is
  /// 0 until the handle has a stand-in.
  std::atomic<std::uint64_t> identity{0};
  /// Set if it stands in as an accumulator.
  const detail::Reducer* accumulates = nullptr;

  Copies copies;
  DataName name;
  /// Boxes whose entries mean nothing, and so are never flawed: the corners of a part that has asked for
  /// none.
  std::vector<Box> unused_boxes;
  /// What a layer above remembers of data that has no extension. It belongs to the submitter.
  std::any remark;
  /// The layout of a second front end, if the data has been shared with one.
  std::unique_ptr<detail::Layout> guest_layout;
  /// Set if foreign data has counted references. Its deletion then leaves this object, emptied, to them.
  std::shared_ptr<Datum> references;

  void set_layout(std::unique_ptr<detail::Layout> first) {
    layout = std::move(first);
    layout->datum_ = this;
    is_foreign = layout->as(detail::FrontEnd::cxx) == nullptr;
  }
  /// Under the lock of `ReplicaDirectory`, if nodes may be using the data.
  void set_guest_layout(std::unique_ptr<detail::Layout> guest) {
    guest_layout = std::move(guest);
    guest_layout->datum_ = this;
    *std::ranges::find(layout->descriptions_, nullptr) = guest_layout.get();
    if (!borrowed && host != nullptr) guest_layout->on_host_block(host);
  }

  detail::Binding on_host() const { return {layout.get(), host.load(std::memory_order_acquire)}; }
  bool is_in_callers_memory() const { return borrowed && !layout->owns_home(); }
  /// Under the lock of `ReplicaDirectory`. Returns the former block.
  std::byte* move_on_host(std::byte* block) {
    layout->on_host_block(block);
    if (guest_layout) guest_layout->on_host_block(block);
    return host.exchange(block);
  }
};

}  // namespace orrery::core
