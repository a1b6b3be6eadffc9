#pragma once

#include "device/device.hpp"
#include "memory/pool.hpp"
#include "memory/residents.hpp"

namespace orrery::core {

/// The replicas on one accelerator. Guarded by the lock of `Coherence`.
class DeviceMemory : public Residents {
 public:
  DeviceMemory(Device& device, std::size_t number);

  Device& device() const { return device_; }
  /// Unlike `used`, it needs no lock.
  std::size_t in_use() const { return pool_.in_use(); }
  std::uint64_t allocations() const { return pool_.allocations(); }

  /// Gives the datum a replica with no contents; the bytes must fit the budget. If the device refuses all the
  /// same, the budget shrinks until it is restored.
  bool allocate(Datum& datum);
  void restore_budget() { set_budget(device_.hardware().worker.memory); }
  /// Does nothing if there is no replica.
  void free(Datum& datum);

  /// Whether this memory has a version that the host lacks.
  bool is_dirty(Datum& datum) const {
    return datum.copies.is_current(replica(datum)) && !datum.copies.host_is_current();
  }
  /// Whether another memory may copy the current version from this one now.
  bool is_source(Datum& datum) const {
    return datum.copies.is_current(replica(datum)) && replica(datum).complete;
  }
  std::vector<Datum*> choose_victims(std::size_t bytes) const {
    return rank_victims(bytes, [this](Datum& datum) { return is_dirty(datum); });
  }

 private:
  Device& device_;
  Pool pool_;
};

}  // namespace orrery::core
