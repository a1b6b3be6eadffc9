#pragma once

#include <cstdint>
#include <vector>

namespace orrery {

/// Says how a `Split` with `axes` cuts one of them. The fields are those of `Split`, except that an axis with
/// none of `parts`, `block` and `sizes` stays in one piece.
struct AxisSplit {
  std::int64_t parts = 0;
  std::int64_t block = 0;
  std::vector<std::int64_t> sizes = {};
  std::int64_t halo = 0;
  bool periodic = false;

  bool operator==(const AxisSplit&) const = default;
};

/// Says how `Handle::split` partitions data. Give exactly one of `parts`, `block`, `sizes` and `axes`.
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
  /// Whether the halo continues past each end of the whole with the entries at its other end. The halo may
  /// then be at most as wide as the whole.
  bool periodic = false;

  /// Cuts several axes at once, in place of `axis`, `halo` and `periodic`. There is an entry for each axis of
  /// the data, from the first. The parts are numbered with the first axis varying fastest.
  std::vector<AxisSplit> axes = {};
  /// If false, the entries that are in a part's halo along more than one axis are never updated, and their
  /// values are unspecified. A 5-point or 7-point stencil does not read them, and so needs fewer messages.
  bool corners = true;
};

/// Says where a part lies along one axis. A part's own entries are those outside its halo.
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
