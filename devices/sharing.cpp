#include "sharing.hpp"

#include <algorithm>
#include <map>

namespace orrery::devices {
namespace {

using Ranks = std::vector<std::size_t>;

/// Items that the same ranks may use, in the order given; the groups that fewest ranks may use come first.
std::vector<std::pair<Ranks, Items>> group_by_users(const std::vector<Items>& usable) {
  std::map<std::uint64_t, Ranks> users;
  for (std::size_t rank = 0; rank < usable.size(); ++rank) {
    for (const std::uint64_t item : usable[rank]) users[item].push_back(rank);
  }
  std::map<Ranks, Items> groups;
  for (std::size_t rank = 0; rank < usable.size(); ++rank) {
    for (const std::uint64_t item : usable[rank]) {
      if (users[item].front() == rank) groups[users[item]].push_back(item);
    }
  }
  std::vector<std::pair<Ranks, Items>> ordered{groups.begin(), groups.end()};
  std::ranges::stable_sort(ordered, {}, [](const auto& group) { return group.first.size(); });
  return ordered;
}

}  // namespace

std::vector<Items> share_out(const std::vector<Items>& usable) {
  std::vector<Items> shares(usable.size());
  std::vector<std::size_t> counts(usable.size());
  for (const auto& [ranks, items] : group_by_users(usable)) {
    for (std::size_t dealt = 0; dealt < items.size(); ++dealt) {
      ++counts[*std::ranges::min_element(ranks, {}, [&](std::size_t rank) { return counts[rank]; })];
    }
    auto next = items.begin();
    for (const std::size_t rank : ranks) {
      while (shares[rank].size() < counts[rank]) shares[rank].push_back(*next++);
    }
  }
  for (std::size_t rank = 0; rank < usable.size(); ++rank) {
    if (!shares[rank].empty() || usable[rank].empty()) continue;
    shares[rank].push_back(*std::ranges::min_element(
        usable[rank], {}, [&](std::uint64_t item) { return sharers(shares, item); }));
  }
  return shares;
}

int sharers(const std::vector<Items>& shares, std::uint64_t item) {
  return static_cast<int>(std::ranges::count_if(
      shares, [item](const Items& share) { return std::ranges::count(share, item) != 0; }));
}

}  // namespace orrery::devices
