#include "support/random_field.hpp"

#include <gtest/gtest.h>

#include <random>

namespace orrery::testing {
namespace {

using Entry = std::int32_t;
using Field = Block<Entry>;
using Index = Field::Index;

/// These two leave the data alone, but take it to their worker.
template <class Mode>
constexpr Codelet<Mode> visit{.name = "visit",
                              .cpu = [](auto) {},
                              .cuda = [](CudaContext&, auto) {},
                              .opencl = [](OpenClContext&, auto) {}};

void for_each_index(const Index& extents, const auto& use) {
  for (std::int64_t k = 0; k < extents[2]; ++k) {
    for (std::int64_t j = 0; j < extents[1]; ++j) {
      for (std::int64_t i = 0; i < extents[0]; ++i) use(Index{i, j, k});
    }
  }
}

Entry value_at(const Index& at, Entry salt) {
  return static_cast<Entry>(salt * 4096 + at[0] * 256 + at[1] * 16 + at[2]);
}

struct FieldItem {
  Handle<Field> handle;
  /// With offsets from the start of the whole.
  std::array<Cut, 3> cuts;
  bool has_corners = true;

  /// Along how many axes the entry is in the halo.
  int depth(const Index& at) const {
    int axes = 0;
    for (int axis = 0; axis < 3; ++axis)
      axes += at[axis] < cuts[axis].before || at[axis] >= cuts[axis].before + cuts[axis].size ? 1 : 0;
    return axes;
  }
};

class RandomField {
 public:
  RandomField(Runtime& runtime, std::uint64_t seed) : runtime_{runtime}, random_{seed} {
    for (std::int64_t& extent : extents_) extent = 2 + below(9);
    model_.resize(extents_[0] * extents_[1] * extents_[2]);
    items_.push_back({runtime.create<Field>(extents_, {.owner = some_rank()})});
    for (int axis = 0; axis < 3; ++axis) items_[0].cuts[axis] = {.size = extents_[axis]};
    write(items_[0]);
  }

  void step() {
    const FieldItem item = items_[below(std::ssize(items_))];
    switch (below(12)) {
      case 0: return split(below(3) == 0 ? item : FieldItem{items_[0]});
      case 1: return sweep();
      case 2: return add(item);
      case 3:
      case 4: return write(item);
      case 5:
      case 6: return check(item);
      default: return move(item);
    }
  }
  void finish() {
    for (const FieldItem& item : items_) check(item);
    runtime_.wait();
  }

 private:
  std::int64_t below(std::int64_t bound) { return static_cast<std::int64_t>(random_() % bound); }
  int some_rank() { return static_cast<int>(below(runtime_.ranks())); }

  Entry& in_model(const FieldItem& item, const Index& at) {
    std::int64_t position = 0;
    for (int axis = 3; axis-- > 0;) {
      const Cut& cut = item.cuts[axis];
      position =
          position * extents_[axis] + (cut.offset - cut.before + at[axis] + extents_[axis]) % extents_[axis];
    }
    return model_[position];
  }

  void split(const FieldItem& parent) {
    Split how{.owners = {some_rank(), some_rank(), some_rank()}, .corners = below(2) == 0};
    for (int axis = 0; axis < 3; ++axis)
      how.axes.push_back({.parts = below(4), .halo = below(3), .periodic = below(2) == 0});
    if (items_.size() > 60) items_.resize(1);
    latest_.clear();
    for (const Part<Field>& part : parent.handle.split(how)) {
      FieldItem item{part, {}, parent.has_corners && how.corners};
      for (int axis = 0; axis < 3; ++axis) {
        item.cuts[axis] = part.cuts[axis];
        item.cuts[axis].offset += parent.cuts[axis].offset;
      }
      latest_.push_back(items_.emplace_back(item));
    }
  }

  void write(const FieldItem& item) {
    const auto salt = static_cast<Entry>(below(1000));
    runtime_.submit(task(
        "write",
        [salt](auto view) {
          for_each_index(std::to_array(view.extents),
                         [&](Index at) { view(at[0], at[1], at[2]) = value_at(at, salt); });
        },
        Out{item.handle}));
    for_each_index(item.handle.shape(), [&](Index at) {
      if (item.depth(at) == 0) in_model(item, at) = value_at(at, salt);
    });
  }

  /// The contributions of the visits are zeros on their workers, and so are merged there.
  void add(const FieldItem& item) {
    for (auto count = below(4); count-- > 0;)
      runtime_.submit(visit<Reduce<Field, Sum>>(item.handle), anywhere());
    runtime_.submit(task(
        "add",
        [](auto view) {
          for_each_index(std::to_array(view.extents), [&](Index at) { ++view(at[0], at[1], at[2]); });
        },
        Reduce<Field, Sum>{item.handle}));
    for_each_index(item.handle.shape(), [&](Index at) { in_model(item, at) += item.depth(at) == 0 ? 1 : 0; });
  }

  TaskOptions anywhere() {
    return {.worker = static_cast<int>(below(std::ssize(runtime_.machine().workers)))};
  }
  void move(const FieldItem& item) {
    const TaskOptions options = anywhere();
    below(3) == 0 ? runtime_.submit(visit<In<Field>>(item.handle), options)
                  : runtime_.submit(visit<InOut<Field>>(item.handle), options);
  }

  /// Steps of a time loop, so that parcels are used again and halo copies queue up on a device.
  void sweep() {
    const TaskOptions options = anywhere();
    for (int time = 0; time < 3; ++time) {
      for (const FieldItem& item : latest_) {
        if (below(4) == 0) write(item);
        runtime_.submit(visit<InOut<Field>>(item.handle), options);
      }
      for (const FieldItem& item : latest_)
        below(4) == 0 ? check(item) : runtime_.submit(visit<In<Field>>(item.handle), options);
    }
  }

  void check(const FieldItem& item) {
    std::vector<std::pair<Index, Entry>> expected;
    for_each_index(item.handle.shape(), [&](Index at) {
      if (item.has_corners || item.depth(at) <= 1) expected.emplace_back(at, in_model(item, at));
    });
    runtime_.submit(task(
        "check",
        [expected = std::move(expected)](auto view) {
          for (const auto& [at, value] : expected) ASSERT_EQ(view(at[0], at[1], at[2]), value);
        },
        In{item.handle}));
  }

  Runtime& runtime_;
  std::mt19937_64 random_;
  Index extents_{};
  std::vector<Entry> model_;
  std::vector<FieldItem> items_;
  std::vector<FieldItem> latest_;
};

}  // namespace

void check_random_field(Runtime& runtime, std::uint64_t seed) {
  RandomField field{runtime, seed};
  for (int step = 0; step < 60; ++step) field.step();
  field.finish();
}

}  // namespace orrery::testing
