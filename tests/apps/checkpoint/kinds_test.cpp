// What can be saved, and under which names.

#include <array>
#include <numeric>

#include "apps/checkpoint/fixture.hpp"

namespace orrery::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using CheckpointData = CheckpointTest;

/// A user's kind, whose views are of unlike types.
struct Letters {
  using Shape = std::size_t;
  using View = std::span<char>;
  struct ConstView {
    ConstView(View view) : text{view.data(), view.size()} {}
    std::string_view text;
  };
  static std::size_t bytes(Shape size) { return size; }
  static View bind(Shape size, std::byte* packed) { return {reinterpret_cast<char*>(packed), size}; }
  static void copy(ConstView from, View to) { std::ranges::copy(from.text, to.begin()); }
};

TEST_F(CheckpointData, MayBeLargeAndLieAnywhereInAPage) {
  constexpr int size = (3 << 18) + 5;
  std::vector<int> saved(2 * size + 7);
  std::iota(saved.begin(), saved.end(), 0);
  std::vector<int> restored(saved.size());
  for (std::vector<int>* values : {&saved, &restored}) {
    run({}, [&](Runtime& runtime, Checkpoints& checkpoints) {
      const std::span all{*values};
      DataSet data;
      data.add("small", runtime.borrow(all.first(7)));
      data.add("large", runtime.borrow(all.subspan(7, size))).add("last", runtime.borrow(all.last(size)));
      if (values == &restored) return static_cast<void>(checkpoints.restore(data));
      checkpoints.save(data, "");
      EXPECT_EQ(checkpoints.finish(), Checkpoints::Status::committed);
    });
  }
  EXPECT_TRUE(restored == saved);
}

TEST_F(CheckpointData, OfACancelledSaveIsNotRestored) {
  run({.ranks = 2}, [&](Runtime& runtime, Checkpoints& checkpoints) {
    int value = 1;
    DataSet data;
    data.add("value", runtime.borrow(ScalarView<int>{&value}));
    checkpoints.save(data, "kept");
    checkpoints.save(data, "cancelled");
    checkpoints.cancel();
    EXPECT_EQ(checkpoints.finish(), Checkpoints::Status::failed);
    EXPECT_EQ(checkpoints.restore(data)->state, "kept");
  });
}

TEST_F(CheckpointData, MayBeOfEveryKind) {
  for (const int ranks : {2, 3}) {
    run({.ranks = ranks}, [&](Runtime& runtime, Checkpoints& checkpoints) {
      std::array<int, 6> storage{0, 0, -1, 0, 0, -1};
      const auto gapped = runtime.borrow(MatrixView<int>{storage.data(), 2, 2, 3});
      const auto sparse = runtime.create<Coo<double>>({4, 4, 1});
      const auto letters = runtime.create<Letters>(2);
      const auto list = runtime.create<Variable<Vector<int>>>({0}, {.owner = ranks - 1});
      DataSet data;
      data.add("gapped", gapped).add("sparse", sparse).add("\xff\n", letters).add("list", list);
      data.add("nothing", runtime.create<Nothing>());
      if (ranks == 2) {
        (*runtime.write(gapped))(1, 1) = 5;
        const auto fill = [](auto coo, auto text) {
          coo.values[0] = 1.5;
          coo.row_indexes[0] = coo.col_indexes[0] = 3;
          text[0] = 'o';
          text[1] = 'k';
        };
        runtime.submit(task("fill", fill, Out{sparse}, Out{letters}));
        runtime.submit(task("grow", [](auto v) { std::ranges::fill(v.resize({3}), 7); }, Resize{list}));
        return commit(checkpoints, data, std::string{"\0\xfe", 2});
      }
      EXPECT_EQ(restore(checkpoints, data), (std::string{"\0\xfe", 2}));
      runtime.broadcast(list);
      runtime.wait();
      EXPECT_THAT(storage, ElementsAre(0, 0, -1, 0, 5, -1));
      EXPECT_EQ(runtime.read(sparse)->values[0], 1.5);
      EXPECT_EQ(runtime.read(sparse)->col_indexes[0], 3);
      EXPECT_EQ(runtime.read(letters)->text, "ok");
      const auto seen = runtime.read(list);
      EXPECT_THAT(std::vector(seen->begin(), seen->end()), ElementsAre(7, 7, 7));
    });
  }
}

TEST_F(CheckpointData, HasWhatPartsAndReductionsOnOtherRanksHaveWritten) {
  for (const int ranks : {3, 2}) {
    run({.ranks = ranks}, [&](Runtime& runtime, Checkpoints& checkpoints) {
      const auto whole = runtime.create<Vector<int>>({9}, {.owner = 1});
      const auto sum = runtime.create<Scalar<int>>({}, {.owner = 0});
      const DataSet data = DataSet{}.add("whole", whole).add("sum", sum);
      if (ranks == 3) {
        for (const auto& part : whole.split({.parts = 3, .owners = {0, 1, 2}})) {
          runtime.submit(task("fill", [](auto v) { std::ranges::fill(v, 4); }, Out{part}));
          runtime.submit(
              task("add", [](auto v, auto s) { *s += v[0]; }, In{part}, Reduce<Scalar<int>, Sum>{sum}));
        }
        return commit(checkpoints, data);
      }
      restore(checkpoints, data);
      EXPECT_EQ(runtime.get(sum), 12);
      runtime.broadcast(whole);
      const auto seen = runtime.read(whole);
      EXPECT_THAT(std::vector(seen->begin(), seen->end()), Each(4));
    });
  }
}

TEST_F(CheckpointData, ThatDiffersBetweenRanksNeedsThoseRanksOrANameForEach) {
  run({.ranks = 3}, [&](Runtime& runtime, Checkpoints& checkpoints) {
    const auto mine = runtime.create<Scalar<int>>();
    **runtime.overwrite(mine) = runtime.rank();
    const DataSet data = DataSet{}.add("mine", mine).add("of " + std::to_string(runtime.rank()), mine);
    commit(checkpoints, data);
    **runtime.overwrite(mine) = -1;
    restore(checkpoints, DataSet{}.add("mine", mine));
    EXPECT_EQ(runtime.get(mine), runtime.rank());
  });
  run({.ranks = 2}, [&](Runtime& runtime, Checkpoints& checkpoints) {
    const auto x = runtime.create<Scalar<int>>();
    EXPECT_THAT(message_of<CheckpointError>([&] { checkpoints.restore(DataSet{}.add("mine", x)); }),
                HasSubstr("'mine' differs between the ranks"));
    restore(checkpoints, DataSet{}.add("of 2", x));
    EXPECT_EQ(runtime.get(x), 2);
  });
}

TEST_F(CheckpointData, ThatDoesNotMatchIsRefusedOnAllRanksAndNothingChanges) {
  run({.ranks = 2}, [&](Runtime& runtime, Checkpoints& checkpoints) {
    const Ring ring{runtime};
    const auto wide = runtime.create<Matrix<int>>({1, 2}, {.owner = 1});
    runtime.submit(task("fill", [](auto m) { m(0, 0) = m(0, 1) = 0; }, Out{wide}));
    commit(checkpoints, DataSet{ring.data}.add("m", wide));
    ring.turn();
    const auto tall = runtime.create<Matrix<int>>({2, 1}, {.owner = 1});
    const auto refusal = [&](const char* name) {
      return message_of<CheckpointError>([&] { checkpoints.restore(DataSet{ring.data}.add(name, tall)); });
    };
    EXPECT_THAT(refusal("m"), HasSubstr("'m' has another shape"));
    EXPECT_THAT(refusal("new"), HasSubstr("'new' is not in it"));
    ring.expect_turns(1);
    EXPECT_THAT(message_of<UsageError>([&] { DataSet{ring.data}.add("v0", tall); }),
                HasSubstr("'v0' already"));
    EXPECT_THAT(message_of<UsageError>([&] { DataSet{}.add("x", Handle<Nothing>{}); }),
                HasSubstr("is empty"));
  });
}

TEST_F(CheckpointData, OfAnotherElementTypeIsRefusedThoughItHasTheSameSize) {
  struct Particle {
    float position[2];
    std::int32_t number;
  };
  struct Renamed {
    float place[2];
    std::int32_t id;
  };
  struct Reordered {
    std::int32_t number;
    float position[2];
  };
  run({}, [&](Runtime& runtime, Checkpoints& checkpoints) {
    const auto only = [&]<class T>(const char* name, T value) {
      const auto handle = runtime.create<Scalar<T>>();
      **runtime.overwrite(handle) = value;
      return DataSet{}.add(name, handle);
    };
    const auto refusal = [&](const DataSet& data) {
      return message_of<CheckpointError>([&] { checkpoints.restore(data); });
    };
    commit(checkpoints, only("count", std::int64_t{42}));
    EXPECT_THAT(refusal(only("count", 0.0)), HasSubstr("'count' has the type int64 there, and float64 here"));
    EXPECT_THAT(refusal(only("count", std::uint64_t{})), HasSubstr("uint64 here"));
    EXPECT_THAT(refusal(only("count", std::complex<float>{})), HasSubstr("complex64 here"));
    EXPECT_EQ(restore(checkpoints, only("count", 0LL)), "");

    commit(checkpoints, only("particle", Particle{}), "particles");
    EXPECT_THAT(refusal(only("particle", Reordered{})),
                HasSubstr("{float32 float32 int32 in 96 bits} there"));
    EXPECT_EQ(restore(checkpoints, only("particle", Renamed{})), "particles");
  });
  EXPECT_EQ(detail::element_types<Letters>(), "char*");
  struct EndsInInteger {
    double x[64];
    std::int64_t y;
  };
  struct EndsInReal {
    double x[64];
    double y;
  };
  EXPECT_NE(detail::element_types<Scalar<EndsInInteger>>(), detail::element_types<Scalar<EndsInReal>>());
  EXPECT_EQ((detail::element_types<Csr<float, int>>()), "csr of float32 by int32");
  EXPECT_EQ(detail::element_types<Variable<Vector<std::int16_t>>>(), "int16");
}

}  // namespace
}  // namespace orrery::testing
