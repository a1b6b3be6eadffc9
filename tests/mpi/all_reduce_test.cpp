#include <gmock/gmock.h>

#include <bit>

#include "support/codelets.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

/// It is not commutative, as a maximum with ties is not.
struct FirstSeen {
  static void identity(ScalarView<int> value) { *value = 0; }
  static void combine(ScalarView<const int> from, ScalarView<int> into) {
    *into = *into != 0 ? *into : *from;
  }
};

template <class Operator>
constexpr Codelet<Reduce<Number, Operator>, int> contribute{
    .name = "contribute", .cpu = [](auto into, int value) { *into += value; }};

TEST(AllReduce, NoRankSendsMoreThanALogarithmAndAllGetTheSameBits) {
  for (const int ranks : {2, 3, 6, 16}) {
    run_world({.ranks = ranks, .cpus = 1}, [&](Runtime& runtime) {
      const auto sum = number(runtime, 1000, {.owner = ranks - 1});
      for (int rank = 0; rank < ranks; ++rank) runtime.submit(contribute<Sum>(sum, rank), {.rank = rank});
      EXPECT_EQ(runtime.get(sum), 1000 + ranks * (ranks - 1) / 2);
      runtime.wait();
      EXPECT_LE(runtime.statistics().messages_sent, std::bit_width<unsigned>(ranks - 1));

      const auto first = runtime.create<Number>({}, {.owner = 0});
      for (int rank = 0; rank < ranks; ++rank)
        runtime.submit(contribute<FirstSeen>(first, 1 + rank), {.rank = rank});
      const std::string mine = std::to_string(runtime.get(first));
      EXPECT_THAT(runtime.all_gather(mine), ::testing::Each(mine));
    });
  }
}

TEST(AllReduce, AFailedContributionReachesEveryRank) {
  run_world({.ranks = 5, .cpus = 1}, [](Runtime& runtime) {
    const auto sum = runtime.create<Number>({}, {.owner = 0});
    for (int rank = 0; rank < 4; ++rank) runtime.submit(contribute<Sum>(sum, 1), {.rank = rank});
    runtime.submit(task(
                       "explode", [](auto) { throw KernelError{"no luck", 1}; }, Reduce<Number, Sum>{sum}),
                   {.rank = 4});
    EXPECT_THAT(message_of<TaskError>([&] { runtime.get(sum); }), ::testing::HasSubstr("no luck"));
    EXPECT_THAT(message_of<TaskError>([&] { runtime.wait(); }), ::testing::HasSubstr("no luck"));
  });
}

TEST(Reductions, HaveOneAccumulatorOnADeviceThatHasTheirData) {
  run_world({.cpus = 4, .devices = 1}, [](Runtime& runtime) {
    constexpr Codelet<In<Number>, Reduce<Number, Sum>> add_in{.name = "add_in",
                                                              .cpu = [](auto x, auto sum) { *sum += *x; }};
    const TaskOptions on_device{.worker = 4};
    const auto term = runtime.create<Number>();
    runtime.submit(set(term, 2), on_device);
    runtime.wait();
    const std::uint64_t before = runtime.statistics().device_allocations;
    const auto sum = runtime.create<Number>();
    for (int terms = 0; terms < 20; ++terms) runtime.submit(add_in(term, sum), on_device);
    EXPECT_EQ(runtime.get(sum), 40);
    EXPECT_EQ(runtime.statistics().device_allocations, before + 1);
  });
}

}  // namespace
}  // namespace orrery::testing
