#pragma once

#include <memory>
#include <vector>

#include "support/random_codelets.hpp"

namespace orrery::testing::random {

/// A matrix that owns its entries.
struct Values {
  Values(std::int64_t rows, std::int64_t cols, std::int64_t gap = 0)
      : words((rows + gap) * cols + 1), view{words.data(), rows, cols, rows + gap} {}
  explicit Values(ConstView from) : Values{from.rows, from.cols} { Data::copy(from, view); }
  Values(Values&&) = default;

  std::vector<Word> words;
  View view;
};

/// A whole handle, and what a sequential run has for it.
struct Whole {
  Values expected;
  bool poisoned = false;
  bool is_split = false;
  std::unique_ptr<Values> lent;
  Handle<Data> handle;  ///< Last, so that it is dropped before the memory that it borrows.
};

/// A whole handle or a part, with its place in the expected values.
struct Item {
  std::shared_ptr<Whole> whole;
  Handle<Data> handle;
  Data::Index corner;
  Data::Index own_corner;
  Data::Index own_extents;

  View expected() const { return Data::slice(whole->expected.view, corner, Data::extents(handle.shape())); }

  /// Records what a task left in this item; its halos are lost.
  void store(View result) const {
    Data::copy(Data::slice(result, {own_corner[0] - corner[0], own_corner[1] - corner[1]}, own_extents),
               Data::slice(whole->expected.view, own_corner, own_extents));
  }

  Item part(const Part<Data>& child, int axis) const {
    Item item = *this;
    item.handle = child;
    item.own_corner[axis] += child.cut.offset;
    item.own_extents[axis] = child.cut.size;
    item.corner[axis] = item.own_corner[axis] - child.cut.before;
    return item;
  }
};

}  // namespace orrery::testing::random
