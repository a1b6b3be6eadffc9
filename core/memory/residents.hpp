#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "data/datum.hpp"

namespace orrery::core {

/// The replicas in one memory, and the choice of which to give up. Guarded by the lock of `ReplicaDirectory`.
class Residents {
 public:
  /// `number` is the position of this memory's replica in each datum.
  Residents(std::size_t number, std::size_t budget) : number_{number}, budget_{budget} {}

  Replica& replica(Datum& datum) const { return datum.copies.replicas[number_]; }
  const std::vector<Datum*>& residents() const { return residents_; }
  std::size_t budget() const { return budget_; }
  std::size_t used() const { return used_; }
  /// How much must go before `bytes` more fit.
  std::size_t excess(std::size_t bytes) const {
    return used_ + bytes > budget_ && bytes != 0 ? used_ + bytes - budget_ : 0;
  }
  /// The room that is worth preparing ahead of need.
  std::size_t headroom() const { return budget_ / 8; }
  void touch(Datum& datum) { replica(datum).last_used = ++uses_; }

 protected:
  /// Both leave the pins as they are.
  void add(Datum& datum, std::byte* block);
  void remove(Datum& datum);
  void set_budget(std::size_t budget) { budget_ = budget; }

  /// Unpinned replicas that add up to `bytes`, or all of them: the farthest next use first, then clean before
  /// dirty, then the least recently used.
  std::vector<Datum*> rank_victims(std::size_t bytes, const std::function<bool(Datum&)>& is_dirty) const;

 private:
  std::size_t number_;
  std::size_t budget_;
  std::size_t used_ = 0;
  std::uint64_t uses_ = 0;
  std::vector<Datum*> residents_;
};

}  // namespace orrery::core
