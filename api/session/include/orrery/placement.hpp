#pragma once

#include <cstdint>
#include <optional>

namespace orrery {

/// A number for a set of distributed handles, which each rank creates only as it needs them.
enum class Collection : std::uint64_t {};

/// Where a new handle lives. With no owner it is rank-local.
struct Placement {
  /// Makes the handle distributed. Every rank creates it, in the same order, unless it has a collection.
  std::optional<int> owner;
  std::optional<Collection> collection;
  std::int64_t index = 0;  ///< Within the collection. Each names one piece of data.
  /// Makes `wait` bring the data back to the host, as it always does for borrowed memory.
  bool host_home = false;
  /// For `borrow`: the other ranks give only the view's sizes, and keep their copies in the runtime's memory.
  bool only_owner_lends = false;
};

}  // namespace orrery
