#include <gmock/gmock.h>

#include <ranges>

#include "support/codelets.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

constexpr Codelet<Many<In<Numbers>>, int, Out<Number>> scaled_total{
    .name = "scaled total",
    .cpu =
        [](std::span<const VectorView<const int>> vectors, int factor, auto sum) {
          *sum = 0;
          for (const auto& vector : vectors)
            *sum += factor * std::accumulate(vector.begin(), vector.end(), 0);
        },
    .flops = [](auto vectors, int, auto) { return vectors.empty() ? 0.0 : 1.0 * vectors.back().size; }};

TEST(Many, TakesAnyRangeOfHandlesOrPartsOnAnyRanks) {
  run_world({.ranks = 3}, [](Runtime& runtime) {
    const auto whole = runtime.create<Numbers>({600}, {.owner = 1});
    runtime.submit(fill(whole, 1));
    const auto parts = runtime.scatter(whole, {.parts = 300});
    const auto sum = runtime.create<Number>({}, {.owner = 2});
    const auto total_of = [&](const Many<In<Numbers>>& vectors) {
      runtime.submit(scaled_total(vectors, 10, sum));
      return runtime.get(sum);
    };
    EXPECT_EQ(total_of(parts), 6000);
    EXPECT_EQ(total_of(std::span{parts}.first(4)), 80);
    EXPECT_EQ(total_of({whole, parts[0], whole}), 12020);
    EXPECT_EQ(total_of({}), 0);
  });
}

TEST(Many, WritesEachOperandAndKeepsItsPlaceAmongTheOthers) {
  run_world({.ranks = 2}, [](Runtime& runtime) {
    const auto source = number(runtime, 5, {.owner = 0});
    const auto count = number(runtime, 0, {.owner = 1});
    const std::array targets{number(runtime, 1, {.owner = 1}), number(runtime, 2, {.owner = 0})};
    const auto spread = [](auto x, auto sums, auto counter) {
      for (const auto& sum : sums) *sum += *x;
      *counter = static_cast<int>(sums.size());
    };
    runtime.submit(task("spread", spread, In{source}, Many<InOut<Number>>{targets}, Out{count}));
    EXPECT_EQ(runtime.get(targets[0]), 6);
    EXPECT_EQ(runtime.get(targets[1]), 7);
    EXPECT_EQ(runtime.get(count), 2);
  });
}

TEST(Many, ReducesIntoEachOperand) {
  run_world({}, [](Runtime& runtime) {
    constexpr Codelet<Many<Reduce<Number, Sum>>> count{.cpu = [](auto sums) {
      for (const auto& sum : sums) ++*sum;
    }};
    const std::vector sums{number(runtime, 0), number(runtime, 100)};
    for (int round = 0; round < 20; ++round) runtime.submit(count(sums));
    EXPECT_EQ(runtime.get(sums[0]), 20);
    EXPECT_EQ(runtime.get(sums[1]), 120);
  });
}

TEST(Many, ShowsItsShapesToFlopsAndCanRun) {
  run_world({}, [](Runtime& runtime) {
    const std::array vectors{runtime.create<Numbers>({3}), runtime.create<Numbers>({7})};
    constexpr Codelet<Many<Out<Numbers>>> clear_pair{
        .cpu = [](auto all) { std::ranges::for_each(all, [](auto one) { std::ranges::fill(one, 0); }); },
        .can_run = [](const Worker&, int, auto all) { return all.size() == 2 && all[1].size == 7; }};
    EXPECT_THROW(runtime.submit(clear_pair({vectors[1], vectors[0]})), UsageError);
    runtime.submit(clear_pair(vectors));
    runtime.submit(scaled_total(vectors, 1, runtime.create<Number>()));
    runtime.wait();
    double flops = 0;
    for (const WorkerStatistics& worker : runtime.statistics().workers) flops += worker.flops;
    EXPECT_EQ(flops, 7);
  });
}

TEST(Many, RefusesAnEmptyHandle) {
  run_world({}, [](Runtime& runtime) {
    EXPECT_THROW(runtime.submit(scaled_total({Handle<Numbers>{}}, 1, runtime.create<Number>())), UsageError);
  });
}

}  // namespace
}  // namespace orrery::testing
