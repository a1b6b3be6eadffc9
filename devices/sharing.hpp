#pragma once

#include <cstdint>
#include <vector>

namespace orrery::devices {

/// Cores or GPUs, each under a number that all the ranks of a host agree on.
using Items = std::vector<std::uint64_t>;

/// Divides the items of one host among its ranks, given those that each rank may use. Shares are as equal as
/// possible and contiguous. An item goes to several ranks only if one of them would otherwise have none.
std::vector<Items> share_out(const std::vector<Items>& usable);

/// How many of the shares contain the item.
int sharers(const std::vector<Items>& shares, std::uint64_t item);

}  // namespace orrery::devices
