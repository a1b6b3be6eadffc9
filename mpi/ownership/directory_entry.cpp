#include "ownership/directory_entry.hpp"

#include <utility>

namespace orrery::mpi {

void DirectoryEntry::on_drop(Steps& steps, core::Datum& datum) {
  bounds->cache.forget(datum);
  // The last contents of borrowed data must still reach the program's memory.
  datum.borrowed ? forget_copies() : drop_copy(steps, datum, {});
}

void DirectoryEntry::drop_copy(Steps& steps, core::Datum& datum, std::source_location site) {
  keeps_copy = false;
  if (!std::exchange(has_copy, false)) return;
  bounds->budget.forget(bytes);
  if (give_up_contents()) steps.emplace_back(DiscardStep{&datum, site, bytes});
}

void DirectoryEntry::forget_copies() {
  for (auto& [number, peer] : peers) peer.holds = peer.keeps = false;
  keeps_copy = false;
  if (std::exchange(has_copy, false)) bounds->budget.forget(bytes);
}

}  // namespace orrery::mpi
