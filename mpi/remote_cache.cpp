#include "remote_cache.hpp"

#include <algorithm>
#include <utility>

namespace orrery::mpi {
namespace {

/// Tiny data costs its bookkeeping, which also bounds the length of a list.
constexpr std::size_t least_bytes = 256;

}  // namespace

void RemoteCache::touch(Pair pair, HandleId id, std::size_t bytes, core::Datum& datum) {
  List& list = lists_[pair];
  const auto [position, is_new] = list.by_id.try_emplace(id);
  if (is_new) {
    position->second =
        list.by_age.insert(list.by_age.end(), {position->first, std::max(bytes, least_bytes), nullptr, 0});
    list.bytes += position->second->bytes;
    touched_.push_back(pair);
  }
  Entry& entry = *position->second;
  list.by_age.splice(list.by_age.end(), list.by_age, position->second);
  entry.task = task_;
  if (entry.datum == &datum) return;
  unlink(entry);
  entry.datum = &datum;
  entries_.emplace(&datum, &entry);
}

void RemoteCache::trim(const std::function<void(Pair, core::Datum&)>& evict) {
  for (const Pair pair : touched_) {
    List& list = lists_[pair];
    for (; list.bytes > budget_ && list.by_age.front().task != task_; list.by_age.pop_front()) {
      Entry& oldest = list.by_age.front();
      if (oldest.datum != nullptr) evict(pair, *oldest.datum);
      unlink(oldest);
      list.bytes -= oldest.bytes;
      list.by_id.erase(oldest.id);
    }
  }
  touched_.clear();
  ++task_;
}

void RemoteCache::unlink(Entry& entry) {
  const auto [first, last] = entries_.equal_range(std::exchange(entry.datum, nullptr));
  const auto own = std::find_if(first, last, [&](const auto& link) { return link.second == &entry; });
  if (own != last) entries_.erase(own);
}

void RemoteCache::forget(const core::Datum& datum) {
  const auto [first, last] = entries_.equal_range(&datum);
  for (auto link = first; link != last; ++link) link->second->datum = nullptr;
  entries_.erase(first, last);
}

}  // namespace orrery::mpi
