#pragma once

#include <functional>
#include <list>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "data/datum.hpp"
#include "transfer/transfer.hpp"

namespace orrery::mpi {

/// Decides which copies a rank gives up to stay within its limit: for each pair of an owner and a reader, the
/// least recently used. Both keep the pair's list, and change it only for tasks that the reader runs on the
/// owner's data, which neither may skip. So they agree with no message, even if one has dropped its handle.
/// One thread at a time may call it.
class RemoteCache {
 public:
  struct Pair {
    Rank owner;
    Rank reader;

    auto operator<=>(const Pair&) const = default;
  };

  /// For all of a rank's copies. It is the same on all ranks.
  struct Limit {
    std::size_t bytes;
    /// The program has set none, so the limit must neither slow it down nor ask anything of it.
    bool is_default;
  };

  RemoteCache(Limit limit, int ranks);

  /// The bytes that a copy counts as; 0 if the cache leaves it alone. Both ranks must find the same.
  std::size_t cost(std::size_t bytes, bool has_one_size) const;

  /// The task that is being submitted uses the data.
  void touch(Pair pair, HandleId id, std::size_t cost, core::Datum& datum);
  /// Ends that task, whose own data stays whatever its size. The data may have been dropped, written or
  /// migrated since it was touched.
  void trim(const std::function<void(Pair, core::Datum&)>& evict);
  /// This rank has dropped its handle.
  void forget(const core::Datum& datum);

  struct Use {
    Pair pair;
    HandleId id;
  };
  void begin_trail() { trail_.emplace(); }
  /// The touches since `begin_trail`; nothing if one of them has added an entry.
  std::optional<std::vector<Use>> end_trail() { return std::exchange(trail_, std::nullopt); }
  bool has_all(std::span<const Use> uses) const;
  /// Makes the entries, which must all be there, the most recently used.
  void repeat(std::span<const Use> uses);

 private:
  struct Entry {
    HandleId id;
    std::size_t bytes;
    core::Datum* datum;
    std::uint64_t task;
  };
  struct List {
    std::list<Entry> by_age;
    std::map<HandleId, std::list<Entry>::iterator> by_id;
    std::size_t bytes = 0;
  };

  void unlink(Entry& entry);
  bool is_over_budget(const List& list) const;

  Limit limit_;
  /// For each pair.
  std::size_t budget_;
  std::uint64_t task_ = 0;
  std::map<Pair, List> lists_;
  std::vector<Pair> touched_;
  std::optional<std::vector<Use>> trail_;
  std::unordered_multimap<const core::Datum*, Entry*> entries_;
};

}  // namespace orrery::mpi
