#include "reduction_tree.hpp"

#include <algorithm>
#include <map>

namespace orrery::linalg {
namespace {

/// A binary tree that ends in the first of the rows.
void add_merges(ReductionTree::Stage& stage, const std::vector<std::int64_t>& heads) {
  for (std::size_t distance = 1; distance < heads.size(); distance *= 2) {
    for (std::size_t at = 0; at + distance < heads.size(); at += 2 * distance)
      stage.merges.push_back({heads[at], heads[at + distance], 0});
  }
}

}  // namespace

ReductionTree::ReductionTree(Panels panels, TreeShape shape,
                             const std::function<int(std::int64_t, std::int64_t)>& owner)
    : panels_{std::move(panels)}, shape_{shape}, stages_(panels_.count()) {
  for (std::int64_t k = 0; k < panels_.count(); ++k) {
    Stage& stage = stages_[k];
    const std::int64_t width = panels_.cols.length(k);
    widest_panel_ = std::max(widest_panel_, width);
    // Each rank merges its own triangles first, and then sends one.
    Rows roots;
    for (const Rows& group : groups_of(k, [&](std::int64_t i) { return owner(i, k); })) {
      const Rows heads = add_leaves(stage, group, width);
      add_merges(stage, heads);
      if (!heads.empty()) roots.push_back(heads.front());
    }
    add_merges(stage, roots);

    for (Leaf& leaf : stage.leaves) {
      leaf.slot = std::ssize(slot_owners_);
      slot_owners_.push_back(owner(leaf.rows.front(), k));
      std::int64_t height = 0;
      for (const std::int64_t i : leaf.rows) height += panels_.rows.length(i);
      largest_leaf_ = std::max(largest_leaf_, height * width);
    }
    for (Merge& merge : stage.merges) {
      merge.slot = std::ssize(slot_owners_);
      slot_owners_.insert(slot_owners_.end(), 2, owner(merge.upper, k));
    }
  }
}

auto ReductionTree::groups_of(std::int64_t k, const std::function<int(std::int64_t)>& owner) const
    -> std::vector<Rows> {
  std::vector<Rows> groups;
  std::map<std::int64_t, std::size_t> numbers;
  const Cuts& rows = panels_.rows;
  for (std::int64_t i = k; i < rows.count(); ++i) {
    const std::int64_t key =
        shape_.period != 0 ? (rows.offset() + rows.start(i)) / rows.tile() % shape_.period : owner(i);
    const auto [number, is_new] = numbers.emplace(key, groups.size());
    if (is_new) groups.emplace_back();
    groups[number->second].push_back(i);
  }
  return groups;
}

auto ReductionTree::add_leaves(Stage& stage, const Rows& group, std::int64_t width) const -> Rows {
  Rows heads;
  const std::int64_t size = std::ssize(group);
  const std::int64_t count = (size - 1) / shape_.leaf + 1;
  for (std::int64_t leaf = 0; leaf < count; ++leaf) {
    Rows rows(group.begin() + leaf * size / count, group.begin() + (leaf + 1) * size / count);
    const auto head =
        std::ranges::find_if(rows, [&](std::int64_t i) { return panels_.rows.length(i) >= width; });
    if (head == rows.end()) {
      // The diagonal's leaf is the first, and always has room for the triangle.
      stage.leaves.back().rows.insert(stage.leaves.back().rows.end(), rows.begin(), rows.end());
      continue;
    }
    std::iter_swap(rows.begin(), head);
    heads.push_back(rows.front());
    stage.leaves.push_back({std::move(rows), 0});
  }
  return heads;
}

}  // namespace orrery::linalg
