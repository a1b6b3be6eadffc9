#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "data/datum.hpp"
#include "interfaces/device.hpp"
#include "memory/pool.hpp"

namespace orrery::core {

/// The replicas on one accelerator, and the choice of which to give up. Guarded by the lock of `Coherence`.
class DeviceMemory {
 public:
  /// `number` is the position of this memory's replica in each datum.
  DeviceMemory(Device& device, std::size_t number);

  Replica& replica(Datum& datum) const { return datum.copies.replicas[number_]; }
  const std::vector<Datum*>& residents() const { return residents_; }
  std::size_t budget() const { return budget_; }
  std::size_t available() const { return budget_ - used_; }
  bool under_pressure() const { return available() < budget_ / 8; }

  /// Gives the datum a replica with no contents; the bytes must be available. If the device refuses all the
  /// same, the budget shrinks to what it has given.
  bool allocate(Datum& datum);
  /// Does nothing if there is no replica.
  void free(Datum& datum);
  void touch(Datum& datum) { replica(datum).last_used = ++uses_; }

  /// Whether this memory has the only current copy.
  bool is_dirty(Datum& datum) const {
    return datum.copies.is_current(replica(datum)) && !datum.copies.host_is_current();
  }
  /// Unpinned replicas that add up to `bytes`, or all of them: the farthest next use first, then clean before
  /// dirty, then the least recently used.
  std::vector<Datum*> choose_victims(std::size_t bytes) const;

 private:
  std::size_t number_;
  Pool pool_;
  std::size_t budget_;
  std::size_t used_ = 0;
  std::uint64_t uses_ = 0;
  std::vector<Datum*> residents_;
};

}  // namespace orrery::core
