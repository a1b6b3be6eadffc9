#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "data/datum.hpp"
#include "memory/device_memory.hpp"
#include "memory/host_budget.hpp"
#include "memory/host_memory.hpp"

namespace orrery::core {

/// Knows where each version of each handle lies, and decides which copies to make and which to evict.
///
/// It is asked only about nodes that are ready, so the graph keeps writers apart and only readers race here.
/// It never waits, and never starts a copy: the accelerators' pipelines and the spiller do that. To the
/// accelerators, the host's memory and its disk are one place. Any thread may call it.
class Coherence {
 public:
  struct Wakers {
    std::function<void(std::size_t device)> device;
    std::function<void()> spiller;
  };
  Coherence(const std::vector<Device*>& devices, std::optional<std::size_t> host_limit, Wakers wake,
            bool is_predicted = false);

  void enrol(Datum& datum);
  /// Publishes the node as a coming use of its data. Call it before the node is linked.
  void announce(Node& node);
  /// Call it when an `announced` node finishes.
  void withdraw(Node& node);

  // The host.

  /// Returns true if the node can use its operands on the host now. Otherwise the node is parked, and one of
  /// the calls below gives it back for another try. Throws if the host is out of memory.
  [[nodiscard]] bool stage_on_host(Node& node);
  /// Starts to bring data that a ready node reads back from an accelerator.
  void prefetch_to_host(Datum& datum);
  /// Writes the data back, and makes it the first to be evicted.
  void set_aside(Datum& datum);
  /// See `Layout::reallocate`.
  std::byte* reallocate(Datum& datum);
  /// The bytes that tasks have lately resized data to, or a guess until there are any.
  std::size_t usual_resize() const { return usual_resize_.load(std::memory_order_relaxed); }
  HostMemory& host_memory() { return host_; }

  /// Between these two, data with a host home is written back as soon as it has no later writer.
  void begin_write_back();
  void end_write_back();
  bool downloads_pending() const { return downloads_.load() != 0; }

  // The disk, from the spiller.

  bool spiller_has_work() const { return spiller_has_work_.load(); }
  /// The nodes that were parked for room, and now have it.
  std::vector<Node*> admit_to_host();
  std::optional<HostBudget::DiskJob> take_disk_job();
  std::vector<Node*> finish_disk_job(const HostBudget::DiskJob& job, const std::exception_ptr& failure);
  bool is_spilling() const { return on_disk_job_.load(std::memory_order_relaxed); }

  // An accelerator, from its pipeline, in this order for each task.

  enum class Room : std::uint8_t { reserved, later, never };
  struct Upload {
    Datum* datum;
    /// The accelerator to copy from directly; without one, the host.
    std::optional<std::size_t> source;
  };
  /// Brings the operands that stay on the host there, and holds them until `leave_host`. Returns false while
  /// some are on their way. Throws if the host is out of memory.
  [[nodiscard]] bool gather_on_host(Node& task);
  /// Allocates and pins all the other operands or none, evicting as needed.
  [[nodiscard]] Room reserve(const Node& task, std::size_t device);
  /// Appends the copies to start now. Returns false while some input must first reach the host's memory.
  [[nodiscard]] bool gather(const Node& task, std::size_t device, std::vector<Upload>& uploads);
  void finish_upload(const Upload& upload);
  /// Gives the written operands their new versions. Returns false while a copy still reads one.
  [[nodiscard]] bool begin(const Node& task, std::size_t device);
  /// In place of all those: reserves and begins in one step if `could_begin`, and otherwise changes nothing.
  [[nodiscard]] bool try_begin(const Node& task, std::size_t device);
  /// In place of `begin` and `finish`, for a reserved task that will not run.
  void abandon(const Node& task, std::size_t device);
  void finish(const Node& task, std::size_t device);
  void leave_host(Node& task);

  bool has_requests(std::size_t device) const { return memories_[device].has_requests.load(); }
  std::vector<Datum*> take_requests(std::size_t device);
  /// Returns false while the host has no room for the data. Throws if it is out of memory.
  [[nodiscard]] bool begin_download(Datum& datum);
  /// Returns the nodes that were parked. The datum may be deleted as soon as they run.
  std::vector<Node*> finish_download(Datum& datum, bool begun);
  /// Changes whenever a step that was refused may now succeed.
  std::uint64_t epoch() const { return epoch_.load(std::memory_order_acquire); }
  Device& device(std::size_t number) const { return memories_[number].device(); }

  // An accelerator's memory, for a network that reaches it.

  /// Pins the current version there, if the host lacks it. Otherwise null.
  const std::byte* lend(Datum& datum, std::size_t device);
  void take_back(Datum& datum, std::size_t device);
  /// For a node that overwrites its one operand, up to `finish`. Null if that would evict anything, or wait.
  std::byte* begin_outside_write(const Node& node, std::size_t device);

  // The program's own say in where data lies.

  /// Gives the data a place on the host now, which it keeps until `unanchor`, so that other data may lie
  /// within it. Throws if the host is out of memory.
  void anchor(Datum& datum);
  void unanchor(Datum& datum);
  /// Exempts the data from spilling, or ends that. Calls come in pairs.
  void keep_on_host(Datum& datum, bool keeps);
  /// From a task that has the data there: pins the replica until `take_back`.
  void keep_on_device(Datum& datum, std::size_t device);
  enum class Eviction : std::uint8_t { done, later, refused };
  /// Frees the copy on an accelerator, or else spills the host's. After `later`, the data is on its way out.
  /// No node that writes it may be unfinished.
  Eviction give_up_copy(Datum& datum, std::optional<std::size_t> device);
  /// The program has allocated that many bytes itself, which the host's limit is to cover too. It takes no
  /// lock.
  void set_outside_bytes(std::size_t bytes);

  // Questions.

  struct Presence {
    bool is_allocated = false;
    bool is_current = false;
    bool is_arriving = false;
  };
  /// On an accelerator, or else on the host, where it does not know whether a home is allocated.
  Presence presence(Datum& datum, std::optional<std::size_t> device) const;
  bool is_spilled(const Datum& datum) const;
  /// The engine's own blocks on an accelerator, or else on the host.
  std::size_t bytes_in_use(std::optional<std::size_t> device) const;

  struct Missing {
    std::size_t to_download = 0;
    std::size_t to_upload = 0;
    std::size_t source = 0;  ///< An accelerator to download from.
  };
  /// The bytes that must move for the task to run on an accelerator, or on the host.
  Missing missing(const Node& task, std::optional<std::size_t> device) const;
  /// Whether the operands are all in place, so that the task needs no room and no copy.
  bool could_begin(const Node& task, std::size_t device) const;
  void count(Statistics& statistics) const;

 private:
  struct Memory : DeviceMemory {
    using DeviceMemory::DeviceMemory;
    std::vector<Datum*> requests;
    std::atomic<bool> has_requests{false};
    /// For each accelerator, whether this one can copy from it directly.
    std::vector<bool> reaches;
  };

  bool counts_as_coming_use(const Node& node) const { return host_budget_ || node.runs_on(~on_cpus); }
  static HostBudget::Term term_of(const Node& node) {
    return node.kernel != nullptr ? HostBudget::Term::brief : HostBudget::Term::lasting;
  }
  bool is_in_place(const Node& task, std::size_t device) const;
  void begin_writes(const Node& task, std::size_t device);
  void write_on_device(Datum& datum, Memory& here);
  void request_download(Datum& datum);
  void write_back_if_final(Datum& datum);
  void evict(Memory& memory, std::size_t bytes);
  bool is_held_up(const Operand& operand, std::size_t device) const;
  std::optional<std::size_t> direct_source(Datum& datum, std::size_t device) const;

  void provide_host_block(Datum& datum);
  void take_over_on_host(Datum& datum, bool discard);
  bool lease(Node& node);
  bool lease_for_copy(const Operand& operand);
  void release_copy(Datum& datum);
  void on_host_change();
  void count_copy(int from, int to, std::size_t bytes);

  HostMemory host_;
  Wakers wake_;
  mutable std::mutex mutex_;
  std::deque<Memory> memories_;
  int writing_back_ = 0;
  std::atomic<int> downloads_{0};
  std::atomic<std::uint64_t> epoch_{0};
  std::atomic<std::size_t> usual_resize_{1 << 20};
  Statistics traffic_;

  /// Only under a limit.
  std::optional<HostBudget> host_budget_;
  NodeList awaiting_room_;
  std::atomic<bool> spiller_has_work_{false};
  std::atomic<bool> on_disk_job_{false};
};

/// The bytes that the task's operands take on an accelerator.
std::size_t footprint(const Node& task);

}  // namespace orrery::core
