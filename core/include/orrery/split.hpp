#pragma once

#include <cstdint>
#include <vector>

namespace orrery {

/// How to cut data along one axis. Give exactly one of `parts`, `block` and `sizes`.
struct Split {
  /// So many parts, whose sizes differ by at most 1.
  std::int64_t parts = 0;
  /// Parts of this size, and a smaller last one.
  std::int64_t block = 0;
  /// These sizes, which must add up to the whole.
  std::vector<std::int64_t> sizes = {};

  /// 0 for a matrix's rows, 1 for its columns.
  int axis = 0;
  /// Each part also shows so many entries on either side, where there are any. They are kept up to date for
  /// reading; what a task writes to them is lost.
  std::int64_t halo = 0;
  /// The ranks to deal the parts to, in turn. If empty, they live where the parent does.
  std::vector<int> owners = {};
};

/// Where a part lies along the axis that was cut.
struct Cut {
  /// Its own entries, counted from the first of its parent's own.
  std::int64_t offset = 0;
  std::int64_t size = 0;
  /// The halo entries that its view has before its own, and after.
  std::int64_t before = 0;
  std::int64_t after = 0;
};

}  // namespace orrery
