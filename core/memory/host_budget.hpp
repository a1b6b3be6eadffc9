#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <deque>
#include <exception>
#include <map>
#include <optional>
#include <span>

#include "memory/host_memory.hpp"
#include "memory/residents.hpp"

namespace orrery::core {

/// Keeps the runtime's own data on the host within a limit, by deciding what goes to disk and comes back.
/// It does no I/O itself. Guarded by the lock of `ReplicaDirectory`; it ignores borrowed data.
///
/// Whatever touches a host block *leases* it first. A brief lease, a task's or a copy's, ends by itself. A
/// lasting one may depend on the program or on another rank, so when only those are in the way, an allocation
/// exceeds the limit instead of waiting: the lease that would free memory may depend on it.
class HostBudget : public Residents {
 public:
  enum class Term : std::uint8_t { brief, lasting };
  struct DiskJob {
    Datum* datum;
    bool is_save;
    std::span<std::byte> block;
    std::uint64_t offset;
    std::uint64_t version;
  };

  HostBudget(HostMemory& memory, std::size_t number, std::size_t limit)
      : Residents{number, limit}, memory_{memory}, limit_{limit} {}

  static bool counts(const Operand& operand) {
    return operand.used() && !operand.discards() && !operand.datum->borrowed;
  }

  /// Leases all the operands or none; false means try again after a release or a job. Inputs that are on disk
  /// are then `on_disk_job` for a while. If there is no room because the disk has failed, it throws, unless
  /// `may_fail` is false.
  bool lease(std::span<const Operand> operands, Term term, bool may_fail);
  void release(std::span<const Operand> operands, Term term);
  /// A brief lease that is given only once the block is usable. After false, the caller must ask again.
  bool lease_for_copy(const Operand& operand);

  /// Gives the datum a block if it has none, with or without room, and loads it if it is to be read.
  void provide(Datum& datum, bool is_read);
  /// Frees the block if the disk has the contents; if not, starts to save them and returns false.
  bool give_up(Datum& datum);
  /// Later leases leave room for that much. Any thread may call it.
  void set_outside_bytes(std::size_t bytes) {
    outside_bytes_ = bytes;
    memory_.set_budget(limit_ - std::min(limit_, bytes));
  }

  /// Frees the block and the place on disk.
  void forget(Datum& datum);
  /// Replaces a leased block, and the datum's size.
  void replace(Datum& datum, std::byte* block, std::size_t bytes);

  bool has_jobs() const { return !jobs_.empty(); }
  std::optional<DiskJob> take_job();
  void finish_job(const DiskJob& job, const std::exception_ptr& failure);
  bool disk_has_failed() const { return disk_failure_ != nullptr; }
  void retry_disk() { disk_failure_ = nullptr; }

 private:
  static bool is_dirty(Datum& datum);
  bool make_room(std::size_t bytes, bool may_fail);
  void free_block(Datum& datum);
  void start_job(Datum& datum, bool is_save);
  void forget_disk(Datum& datum);

  HostMemory& memory_;
  std::size_t limit_;
  std::atomic<std::size_t> outside_bytes_{0};
  std::size_t brief_leases_ = 0;
  std::size_t open_jobs_ = 0;
  std::deque<DiskJob> jobs_;
  std::exception_ptr disk_failure_;
  std::uint64_t file_end_ = 0;
  /// Places in the file that are free again, by size.
  std::multimap<std::size_t, std::uint64_t> gaps_;
};

}  // namespace orrery::core
