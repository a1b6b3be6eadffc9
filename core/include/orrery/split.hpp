#pragma once

#include <cstdint>
#include <vector>

namespace orrery {

/// Says how `Handle::split` partitions data along one axis. Give exactly one of `parts`, `block` and `sizes`.
/// No number may be negative, and a split has at most 2^20 parts. Otherwise `split` throws `UsageError`.
struct Split {
  /// The number of parts. Their sizes differ by at most 1.
  std::int64_t parts = 0;
  /// The size of each part. The last part may be smaller.
  std::int64_t block = 0;
  /// The sizes of the parts, which must add up to the size of the whole along the axis.
  std::vector<std::int64_t> sizes = {};

  /// The axis to cut. For a matrix, 0 divides the rows, and 1 divides the columns.
  int axis = 0;
  /// The number of neighbouring entries (ghost cells) that each part also sees on either side, as far as the
  /// whole extends. The runtime updates them before a task reads the part. Anything that a task writes to
  /// them is lost.
  std::int64_t halo = 0;
  /// The ranks that own the parts, assigned round-robin. If empty, the parts live where their parent does.
  std::vector<int> owners = {};
};

/// Says where a part lies along the axis that was cut. A part's own entries are those outside its halo.
struct Cut {
  /// The position of the part's first own entry among its parent's own entries.
  std::int64_t offset = 0;
  /// The number of the part's own entries.
  std::int64_t size = 0;
  /// The number of halo entries at the start of the part's view, and so the index of its first own entry.
  std::int64_t before = 0;
  /// The number of halo entries at the end of the part's view.
  std::int64_t after = 0;
};

}  // namespace orrery
