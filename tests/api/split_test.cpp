#include <gmock/gmock.h>

#include <cmath>

#include "support/codelets.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;

TEST(Split, UsingTheParentRejoinsTheParts) {
  constexpr Codelet<In<Vector<double>>, Reduce<Scalar<double>, Sum>> add_squares{.cpu = [](auto x, auto sum) {
    for (const double value : x) *sum += value * value;
  }};
  constexpr Codelet<double, InOut<Vector<double>>> scale{.cpu = [](double factor, auto x) {
    for (double& value : x) value *= factor;
  }};
  run_world({.devices = 1}, [&](Runtime& runtime) {
    std::vector<double> values(16, 1);
    const auto x = runtime.borrow(std::span{values});
    const auto sum = runtime.create<Scalar<double>>();
    for (const auto& part : x.split(3)) runtime.submit(scale(2, part));
    for (const auto& part : x.split(8)) runtime.submit(add_squares(part, sum));
    runtime.submit(scale(1 / std::sqrt(runtime.get(sum)), x));
    runtime.wait();
    EXPECT_THAT(values, ::testing::Each(0.25));
  });
}

TEST(Split, NeitherSplittingNorRejoiningWaits) {
  run_world({}, [](Runtime& runtime) {
    const auto x = runtime.create<Numbers>({5});
    int value = 0;
    for (const auto& part : x.split({.sizes = {1, 0, 4}})) runtime.submit(fill(part, ++value));
    runtime.submit(total(x, runtime.create<Number>()));
    EXPECT_EQ(tasks_run(runtime), 0U);
    EXPECT_THAT(contents(runtime, x), ElementsAre(1, 3, 3, 3, 3));
  });
}

TEST(Split, HalosShowTheNeighboursAndOnlyTheyTravel) {
  run_world({.ranks = 3}, [](Runtime& runtime) {
    const auto x = runtime.create<Numbers>({8}, {.owner = 0});
    const auto parts = x.split({.block = 3, .halo = 1, .owners = {0, 1, 2}});
    EXPECT_THAT(parts[0].cut, FieldsAre(0, 3, 0, 1));
    EXPECT_THAT(parts[2].cut, FieldsAre(6, 2, 1, 0));
    for (int part = 0; part < 3; ++part) runtime.submit(fill(parts[part], part + 1));
    const auto sum = runtime.create<Number>({}, {.owner = 1});
    runtime.submit(total(parts[1], sum));
    runtime.submit(total(parts[1], sum));
    EXPECT_EQ(messages(runtime), 2U);
    EXPECT_EQ(runtime.statistics().bytes_sent, runtime.rank() == 1 ? 0 : sizeof(int));
    EXPECT_THAT(contents(runtime, parts[1]), ElementsAre(1, 2, 2, 2, 3));
    EXPECT_THAT(contents(runtime, x), ElementsAre(1, 1, 1, 2, 2, 2, 3, 3));
  });
}

TEST(Split, ABlockIsCutAlongAnyAxisAndAgain) {
  run_world({}, [](Runtime& runtime) {
    std::vector<int> values(8);
    {
      const auto block = runtime.borrow(BlockView<int>{values.data(), {2, 2, 2}, {1, 2, 4}});
      const auto line = block.split({.parts = 2, .axis = 2})[1].split({.parts = 2, .axis = 0})[1];
      runtime.submit(task("mark", [](auto part) { part(0, 0, 0) = 1, part(0, 1, 0) = 2; }, Out{line}));
    }
    EXPECT_THAT(values, ElementsAre(0, 0, 0, 0, 0, 1, 0, 2));
  });
}

TEST(Split, ScatterDealsThePartsAndGatherCollectsThem) {
  run_world({.ranks = 3}, [](Runtime& runtime) {
    std::vector<int> values{1, 2, 3, 4, 5, 6};
    const auto parts = runtime.scatter(runtime.borrow(std::span{values}, {.owner = 0}), {.parts = 3});
    EXPECT_EQ((*runtime.read(parts[runtime.rank()]))[1], 2 * runtime.rank() + 2);
    EXPECT_THROW(runtime.write(parts[runtime.rank()]), UsageError);
    runtime.gather(parts, 2);
    EXPECT_EQ(std::ranges::all_of(parts, &AnyHandle::is_here), runtime.rank() == 2);
  });
}

TEST(Split, OverwritingAFailedPartCuresTheWhole) {
  run_world({}, [](Runtime& runtime) {
    std::vector<int> values(3);
    const auto parts = runtime.borrow(std::span{values}).split(3);
    for (const auto& part : parts) runtime.submit(fill(part, 1));
    runtime.submit(task("fail", [](auto) { throw std::runtime_error{"no"}; }, InOut{parts[1]}));
    EXPECT_THROW(runtime.wait(), TaskError);
    runtime.wait();
    runtime.submit(fill(parts[1], 2));
    runtime.wait();
    EXPECT_THAT(values, ElementsAre(1, 2, 1));
  });
}

TEST(Split, DiscardingOnePartLosesNoOther) {
  run_world({}, [](Runtime& runtime) {
    std::vector<int> values(2);
    const auto parts = runtime.borrow(std::span{values}).split(2);
    for (const auto& part : parts) runtime.submit(fill(part, 1));
    runtime.discard(parts[1]);
    runtime.wait();
    EXPECT_EQ(values[0], 1);
  });
}

TEST(Split, ALocalPartChangesOnlyOnTheRankThatRunsTheTask) {
  run_world({.ranks = 2}, [](Runtime& runtime) {
    std::vector<int> values(2);
    const auto parts = runtime.borrow(std::span{values}).split(2);
    runtime.submit(fill(parts[0], 1), {.rank = 0});
    runtime.wait();
    EXPECT_THAT(values, ElementsAre(1 - runtime.rank(), 0));
  });
}

TEST(Split, OneTaskMayReduceIntoSeveralPartsIfTheyAreApart) {
  using Into = Reduce<Numbers, Sum>;
  constexpr Codelet<Into> count{.cpu = [](auto x) { ++x[0]; }};
  constexpr Codelet<Into, Into> count_both{.cpu = [](auto x, auto y) { ++x[0], ++y[0]; }};
  run_world({}, [&](Runtime& runtime) {
    const auto x = runtime.create<Numbers>({4});
    runtime.submit(fill(x, 0));
    const auto halves = x.split(2);
    runtime.submit(count(x.split(4)[3]));
    runtime.submit(count_both(halves[0], halves[1]));
    EXPECT_THROW(runtime.submit(count_both(halves[0], x)), UsageError);
    EXPECT_THAT(contents(runtime, x), ElementsAre(1, 0, 1, 1));
  });
}

TEST(Split, OneThatMakesNoSenseIsRefused) {
  run_world({}, [](Runtime& runtime) {
    const auto x = runtime.create<Numbers>({5});
    EXPECT_THAT(message_of<UsageError>([&] { x.split({.sizes = {2, 2}}); }),
                HasSubstr("2, 2 do not add up to 5"));
    for (const Split& how : std::vector<Split>{{},
                                               {.parts = -1},
                                               {.parts = 2, .block = 2},
                                               {.sizes = {6, -1}},
                                               {.parts = 2, .axis = 1},
                                               {.parts = 2, .halo = -1},
                                               {.parts = 2, .owners = {1}},
                                               {.parts = 1LL << 40}}) {
      EXPECT_THROW(x.split(how), UsageError);
    }
  });
}

}  // namespace
}  // namespace orrery::testing
