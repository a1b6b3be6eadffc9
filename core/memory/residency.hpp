#pragma once

#include "memory/memories.hpp"

namespace orrery::core {

/// The program's own say in where data lies, and its questions about that. Any thread may call it.
class Residency {
 public:
  explicit Residency(Memories& memories) : memories_{memories}, spill_{memories.spill.get()} {}

  /// Gives the data a place on the host now, which it keeps until `unanchor`, so that other data may lie
  /// within it. Throws if the host is out of memory.
  void anchor(Datum& datum);
  void unanchor(Datum& datum);
  /// Exempts the data from spilling, or ends that. Calls come in pairs.
  void keep_on_host(Datum& datum, bool keeps);
  enum class Eviction : std::uint8_t { done, later, refused };
  /// Frees the copy on an accelerator, or else spills the host's. After `later`, the data is on its way out.
  /// No node that writes it may be unfinished.
  Eviction give_up_copy(Datum& datum, std::optional<DeviceId> device);
  /// The program has allocated that many bytes itself, which the host's limit is to cover too.
  void set_outside_bytes(std::size_t bytes) {
    if (spill_ != nullptr) spill_->set_outside_bytes(bytes);
  }
  /// Returns the free blocks of all memories to the system.
  void release_unused();

  struct Presence {
    bool is_allocated = false;
    bool is_current = false;
    bool is_arriving = false;
  };
  /// On an accelerator, or else on the host, where it does not know whether a home is allocated.
  Presence presence(Datum& datum, std::optional<DeviceId> device) const;
  bool is_spilled(const Datum& datum) const;

 private:
  Memories& memories_;
  Spill* spill_;
};

}  // namespace orrery::core
