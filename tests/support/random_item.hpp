#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "support/random_codelets.hpp"

/// What a sequential run has for the data of a random program.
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

/// The state of one entry. Those of several combine as bits.
enum State : Word { good = 0, unwritten = 1, poisoned = 2 };

/// A whole handle's entries.
struct Whole {
  explicit Whole(Data::Shape shape) : expected{shape.rows, shape.cols}, states{shape.rows, shape.cols} {}

  Values expected;
  Values states;
  bool has_had_poison = false;
  bool is_split = false;
  /// The whole or any of its parts has an owner.
  bool spans_ranks = false;
  /// Dropping it is collective, and brings this rank's `lent` memory up to date if it `is_at_home`.
  bool is_borrowed = false;
  bool has_one_lender = false;
  bool is_on_device = false;
  std::optional<Values> lent;
  bool is_at_home = true;

  bool lent_memory_is_right() const {
    if (!lent || !is_at_home) return true;
    // Such memory gets all of the contents or none.
    if (is_on_device && std::ranges::any_of(states.words, [](Word state) { return state != good; }))
      return true;
    for (std::int64_t j = 0; j < expected.view.cols; ++j) {
      for (std::int64_t i = 0; i < expected.view.rows; ++i) {
        if (states.view(i, j) == good && lent->view(i, j) != expected.view(i, j)) return false;
      }
    }
    return true;
  }
};

/// A whole handle or a part, with its place in the whole.
struct Item {
  std::shared_ptr<Whole> whole;  ///< First, so that the handle is dropped before the memory that it borrows.
  Handle<Data> handle;
  bool has_owner;
  /// Numbers the call that made the part; 0 for the whole.
  int split;
  Data::Index corner;
  Data::Index own_corner;
  Data::Index own_extents;

  View shown_in(const Values& all) const {
    return Data::slice(all.view, corner, Data::extents(handle.shape()));
  }
  View own_in(const Values& all) const { return Data::slice(all.view, own_corner, own_extents); }
  View expected() const { return shown_in(whole->expected); }
  bool is_empty() const { return handle.shape().rows * handle.shape().cols == 0; }

  static Word combined(View states) {
    Word all = good;
    detail::for_each_pair(states, states, [&](const Word& state, Word& /*same*/) { all |= state; });
    return all;
  }
  bool is_readable() const { return combined(shown_in(whole->states)) == good; }
  bool owns_poison() const { return (combined(own_in(whole->states)) & poisoned) != 0; }

  void set(State state) const {
    const View own = own_in(whole->states);
    detail::for_each_pair(own, own, [&](const Word& /*same*/, Word& entry) { entry = state; });
    whole->has_had_poison |= state == poisoned;
  }
  /// Records what a task left in this item; its halos are lost.
  void store(View result) const {
    Data::copy(Data::slice(result, {own_corner[0] - corner[0], own_corner[1] - corner[1]}, own_extents),
               own_in(whole->expected));
    set(good);
  }
  /// What a reduction adds to: the identity stands in for entries that were never written.
  template <class Operator>
  Values start_of_reduction() const {
    Values start{expected()};
    Operator::identity(start.view);
    for (std::int64_t j = 0; j < start.view.cols; ++j) {
      for (std::int64_t i = 0; i < start.view.rows; ++i) {
        const std::int64_t row = corner[0] + i;
        const std::int64_t col = corner[1] + j;
        if (whole->states.view(row, col) == good) start.view(i, j) = whole->expected.view(row, col);
      }
    }
    return start;
  }

  Item part(const Part<Data>& child, const Split& how, int number) const {
    Item item = *this;
    item.handle = child;
    item.has_owner |= !how.owners.empty();
    item.split = number;
    item.own_corner[how.axis] += child.cut.offset;
    item.own_extents[how.axis] = child.cut.size;
    item.corner[how.axis] = item.own_corner[how.axis] - child.cut.before;
    return item;
  }
};

}  // namespace orrery::testing::random
