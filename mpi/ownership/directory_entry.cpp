#include "ownership/directory_entry.hpp"

#include <utility>

#include "engine/handles.hpp"

namespace orrery::mpi {

void DirectoryEntry::on_drop(core::Submission& submission, core::Datum& datum) {
  if (before_drop) before_drop(submission, datum);
  bounds->cache.forget(datum);
  if (!datum.borrowed) return drop_copy(submission, datum, {});
  // Its last contents must still reach the program's memory.
  if (has_copy) bounds->budget.forget(bytes);
}

void DirectoryEntry::drop_copy(core::Submission& submission, core::Datum& datum, std::source_location site) {
  keeps_copy = false;
  if (!std::exchange(has_copy, false)) return;
  const std::optional<core::NodeRef> discard = free_contents(submission, datum, site);
  discard ? bounds->budget.release(bytes, *discard) : bounds->budget.forget(bytes);
}

std::optional<core::NodeRef> DirectoryEntry::free_contents(core::Submission& submission, core::Datum& datum,
                                                           std::source_location site) {
  return core::add_discard(submission, datum, site);
}

void DirectoryEntry::forget_copies() {
  for (auto& [number, peer] : peers) peer.holds = peer.keeps = false;
  keeps_copy = false;
  if (std::exchange(has_copy, false)) bounds->budget.forget(bytes);
}

}  // namespace orrery::mpi
