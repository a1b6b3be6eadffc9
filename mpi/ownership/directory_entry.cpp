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
  // The next version will overwrite it, which is cheaper than a node that frees it.
  if (!datum.is_foreign && bounds->cache.cost(bytes, has_one_size) == 0) return;
  if (give_up_contents()) steps.emplace_back(DiscardStep{&datum, site, bytes});
}

void DirectoryEntry::forget_copies() {
  for (auto& [number, peer] : peers) peer.holds = peer.keeps = false;
  keeps_copy = false;
  if (std::exchange(has_copy, false)) bounds->budget.forget(bytes);
}

std::uint64_t DirectoryEntry::fingerprint() const {
  const auto word = [](int number, bool holds, bool keeps) {
    return number * 4 + (holds ? 2 : 0) + (keeps ? 1 : 0);
  };
  core::Hash hash = core::Hash{}.add(word(owner, has_copy, keeps_copy));
  for (const auto& [number, peer] : peers) {
    if (peer.holds || peer.keeps) hash.add(word(number, peer.holds, peer.keeps));
  }
  return hash.value();
}

}  // namespace orrery::mpi
