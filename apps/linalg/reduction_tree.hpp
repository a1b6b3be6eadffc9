#pragma once

#include <functional>
#include <vector>

#include <orrery/linalg/qr.hpp>

#include "cuts.hpp"

namespace orrery::linalg {

/// How QR reduces each panel to a triangle. It is the same on all ranks. A *slot* is a tile of the
/// reflectors.
class ReductionTree {
 public:
  /// Rows of pieces that are factored together. The triangle ends up in the first, which is tall enough.
  struct Leaf {
    std::vector<std::int64_t> rows;
    std::int64_t slot;
  };
  /// The triangle in row `lower` is merged into that in row `upper`. It has this slot and the next.
  struct Merge {
    std::int64_t upper;
    std::int64_t lower;
    std::int64_t slot;
  };
  /// The merges are in order, and leave the triangle on the diagonal.
  struct Stage {
    std::vector<Leaf> leaves;
    std::vector<Merge> merges;
  };

  /// `owner(i, k)` is the rank that has that piece. The shape has a size of leaf.
  ReductionTree(Panels panels, TreeShape shape, const std::function<int(std::int64_t, std::int64_t)>& owner);

  const Panels& panels() const { return panels_; }
  TreeShape shape() const { return shape_; }
  const Stage& stage(std::int64_t k) const { return stages_[k]; }
  const std::vector<int>& slot_owners() const { return slot_owners_; }
  std::int64_t widest_panel() const { return widest_panel_; }
  /// The number of entries in the largest leaf.
  std::int64_t largest_leaf() const { return largest_leaf_; }

 private:
  using Rows = std::vector<std::int64_t>;

  std::vector<Rows> groups_of(std::int64_t k, const std::function<int(std::int64_t)>& owner) const;
  /// Adds the group's leaves to the stage, and returns their first rows.
  Rows add_leaves(Stage& stage, const Rows& group, std::int64_t width) const;

  Panels panels_;
  TreeShape shape_;
  std::vector<Stage> stages_;
  std::vector<int> slot_owners_;
  std::int64_t widest_panel_ = 0;
  std::int64_t largest_leaf_ = 0;
};

}  // namespace orrery::linalg
