#include "ownership/remote_cache.hpp"

#include <algorithm>
#include <utility>

namespace orrery::mpi {
namespace {

/// Tiny data costs its bookkeeping, which also bounds the length of a list.
constexpr std::size_t least_bytes = 256;

// The rest is for the default limit.

/// A smaller copy takes less memory than its handle, which the rank has anyway.
constexpr std::size_t smallest_counted = 1 << 10;
constexpr std::size_t nominal_bytes = 1 << 20;
/// A list also holds the data that has been dropped, so its length has a bound of its own.
constexpr std::size_t most_entries = 1 << 14;
/// On many ranks an equal share may be smaller than the panel that a tiled algorithm reads again and again.
/// Such an algorithm reads from few ranks, so each may have this many copies, within a quarter of the limit.
constexpr std::size_t entries_for_a_panel = 64;

}  // namespace

RemoteCache::RemoteCache(Limit limit, int ranks)
    : limit_{limit}, budget_{limit.bytes / static_cast<std::size_t>(std::max(ranks - 1, 1))} {}

std::size_t RemoteCache::cost(std::size_t bytes, bool has_one_size) const {
  if (!limit_.is_default) return std::max(bytes, least_bytes);
  if (!has_one_size) return nominal_bytes;
  return bytes < smallest_counted ? 0 : bytes;
}

bool RemoteCache::is_over_budget(const List& list) const {
  if (!limit_.is_default) return list.bytes > budget_;
  const std::size_t entries = list.by_age.size();
  return entries > most_entries ||
         (list.bytes > budget_ && (entries > entries_for_a_panel || list.bytes > limit_.bytes / 4));
}

void RemoteCache::touch(Pair pair, HandleId id, std::size_t cost, core::Datum& datum) {
  List& list = lists_[pair];
  const auto [position, is_new] = list.by_id.try_emplace(id);
  if (is_new) {
    position->second = list.by_age.insert(list.by_age.end(), {position->first, cost, nullptr, 0});
    list.bytes += position->second->bytes;
    touched_.push_back(pair);
    trail_.reset();
  }
  if (trail_) trail_->push_back({pair, id});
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
    for (; is_over_budget(list) && list.by_age.front().task != task_; list.by_age.pop_front()) {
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

bool RemoteCache::has_all(std::span<const Use> uses) const {
  return std::ranges::all_of(uses,
                             [this](const Use& use) { return lists_.at(use.pair).by_id.contains(use.id); });
}

void RemoteCache::repeat(std::span<const Use> uses) {
  for (const auto& [pair, id] : uses) {
    List& list = lists_.at(pair);
    list.by_age.splice(list.by_age.end(), list.by_age, list.by_id.at(id));
  }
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
