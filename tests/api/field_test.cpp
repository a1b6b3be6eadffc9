// Splits along several axes, and what their halos and reductions move.

#include <gmock/gmock.h>

#include <cmath>
#include <random>
#include <set>

#include "support/codelets.hpp"
#include "support/random_field.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using ::testing::HasSubstr;
using Cube = Block<double>;

constexpr Codelet<Out<Cube>> clear{.name = "clear", .cpu = [](auto cube) { Sum::identity(cube); }};
constexpr Codelet<In<Cube>, Out<Cube>> sweep{.name = "sweep",
                                             .cpu = [](auto now, auto next) { Cube::copy(now, next); }};
constexpr Codelet<In<Cube>, Reduce<Scalar<double>, Sum>> count_part{.name = "count",
                                                                    .cpu = [](auto, auto sum) { *sum += 1; }};
constexpr Codelet<In<Scalar<double>>, InOut<Cube>> shift{
    .name = "shift", .cpu = [](auto by, auto cube) { cube(0, 0, 0) += *by; }};

/// Returns this rank's counters before and after the steps, which come after two others.
std::pair<Statistics, Statistics> run_stencil(Runtime& runtime, const Split& how, int steps,
                                              const auto& options_for) {
  auto now = runtime.scatter(runtime.create<Cube>({16, 16, 16}, {.owner = 0}), how);
  auto next = runtime.scatter(runtime.create<Cube>({16, 16, 16}, {.owner = 0}), how);
  for (std::size_t part = 0; part < now.size(); ++part) runtime.submit(clear(now[part]), options_for(part));
  const auto run = [&](int count_of_steps) {
    for (; count_of_steps-- > 0; now.swap(next)) {
      for (std::size_t part = 0; part < now.size(); ++part)
        runtime.submit(sweep(now[part], next[part]), options_for(part));
    }
    runtime.wait();
    return runtime.statistics();
  };
  const Statistics before = run(2);
  return {before, run(steps)};
}

TEST(Fields, EqualASequentialRunOnAnyMachine) {
  for_each_seed(120, [](std::uint64_t seed) {
    std::mt19937_64 random{seed << 32};
    World world{.ranks = std::array{1, 1, 2, 3}[random() % 4],
                .cpus = 1,
                .devices = static_cast<int>(random() % 3),
                .seed = seed};
    world.linked_devices = static_cast<int>(random() % 2 * 2);
    world.device_memory = random() % 3 == 0 ? 24'000 : 1 << 20;
    world.threads = random() % 16 == 0 && world.ranks <= 2;
    world.settings = {.policy = policy_for(seed), .window = std::array{3, 16384, 16384}[random() % 3]};
    if (random() % 5 == 0) world.settings.host_memory = 48'000;
    if (random() % 4 == 0) world.settings.remote_cache = 1;
    run_world(world, [&](Runtime& runtime) { check_random_field(runtime, seed); });
  });
}

TEST(Fields, SendOneMessageToEachNeighbourAStep) {
  for (const bool periodic : {false, true}) {
    for (const bool corners : {false, true}) {
      run_world({.ranks = 8, .cpus = 1}, [&](Runtime& runtime) {
        const AxisSplit halves{.parts = 2, .halo = 1, .periodic = periodic};
        const auto [before, after] =
            run_stencil(runtime, {.axes = {halves, halves, halves}, .corners = corners}, 5,
                        [](std::size_t) { return TaskOptions{}; });
        EXPECT_EQ(after.messages_sent - before.messages_sent, 5U * (corners ? 7 : 3));
      });
    }
  }
}

TEST(Fields, MoveOnlyTheirHalosBetweenMemories) {
  constexpr std::size_t face = 16 * 16 * sizeof(double);
  run_world({.cpus = 1, .devices = 2, .linked_devices = 2}, [](Runtime& runtime) {
    // A part on the host, two on the first device, and one on the second.
    const auto options_for = [](std::size_t part) {
      return TaskOptions{.worker = std::array{0, 1, 1, 2}[part]};
    };
    const auto [before, after] = run_stencil(runtime, {.parts = 4, .axis = 1, .halo = 1}, 5, options_for);
    EXPECT_EQ(after.bytes_to_devices - before.bytes_to_devices, 5 * face);
    EXPECT_EQ(after.bytes_from_devices - before.bytes_from_devices, 5 * face);
    EXPECT_EQ(after.bytes_between_devices - before.bytes_between_devices, 2 * 5 * face);
  });
}

TEST(Fields, AreSplitSummedAndRejoinedOnTheirDevice) {
  run_world({.cpus = 0, .devices = 1}, [](Runtime& runtime) {
    const auto whole = runtime.create<Cube>({8, 8, 8});
    const auto sum = runtime.create<Scalar<double>>();
    runtime.submit(clear(whole));
    const auto parts = whole.split({.axes = {{.parts = 2}, {}, {.parts = 3}}});
    for (int round = 0; round < 3; ++round) {
      for (const auto& part : parts) runtime.submit(count_part(part, sum));
      for (const auto& part : parts) runtime.submit(shift(sum, part));
    }
    runtime.submit(shift(sum, whole));
    runtime.wait();
    EXPECT_EQ(runtime.statistics().bytes_to_devices + runtime.statistics().bytes_from_devices, 0U);
    EXPECT_EQ((*runtime.read(whole))(0, 0, 0), 6 + 12 + 18 + 18);
  });
}

TEST(Reproducible, SumsHaveTheSameBitsOnAnyMachine) {
  static constexpr Codelet<In<Nothing>, Reduce<Scalar<float>, Reproducible<Sum>>, float> add_term{
      .name = "add", .cpu = [](auto, auto sum, float term) { *sum += term; }};
  constexpr int terms = 100;
  const auto term = [](int number) {
    return std::ldexp(1.0F + static_cast<float>(number) / 7, number * 7 % 23) *
           (number % 2 == 0 ? 1.0F : -1.0F);
  };
  std::set<float> sums;
  for_each_seed(12, [&](std::uint64_t seed) {
    const World world{.ranks = 1 + static_cast<int>(seed % 4),
                      .cpus = 1 + static_cast<int>(seed % 3),
                      .devices = static_cast<int>(seed / 4 % 3),
                      .seed = seed};
    run_world(world, [&](Runtime& runtime) {
      const auto sum = runtime.create<Scalar<float>>({}, {.owner = 0});
      for (int number = 0; number < terms; ++number) {
        runtime.submit(
            add_term(runtime.create<Nothing>(), sum, term(number)),
            {.rank = number * 3 % runtime.ranks(), .worker = number % (world.cpus + world.devices)});
      }
      sums.insert(runtime.get(sum));
    });
  });
  double exact = 0;
  for (int number = 0; number < terms; ++number) exact += term(number);
  ASSERT_EQ(sums.size(), 1U);
  EXPECT_NEAR(*sums.begin(), exact, 1e-4 * std::abs(exact));
}

TEST(Fields, APartWithNoCornersRecoversFromAFailureInSteps) {
  run_world({}, [](Runtime& runtime) {
    const auto whole = runtime.create<Cube>({4, 4, 1});
    runtime.submit(clear(whole));
    const AxisSplit halves{.parts = 2, .halo = 1};
    const auto part = whole.split({.axes = {halves, halves, {}}, .corners = false}).front();
    runtime.submit(task("fail", [](auto) { throw Error{"no luck"}; }, Out{part}));
    EXPECT_THROW(runtime.wait(), TaskError);
    const auto rows = whole.split(4);
    runtime.submit(clear(rows[0]));
    EXPECT_THROW(runtime.read(part), TaskError);
    runtime.submit(clear(rows[1]));
    EXPECT_NO_THROW(runtime.read(part));
  });
}

TEST(Fields, RefuseASplitThatMakesNoSense) {
  run_world({}, [](Runtime& runtime) {
    const auto whole = runtime.create<Cube>({4, 4, 4});
    const auto refusal = [&](const Split& how) { return message_of<UsageError>([&] { whole.split(how); }); };
    EXPECT_THAT(refusal({.axes = {{.parts = 2}}}),
                HasSubstr("data with 3 axes cannot be split by a list of 1"));
    EXPECT_THAT(refusal({.halo = 1, .axes = {{}, {}, {}}}), HasSubstr("takes its parts"));
    EXPECT_THAT(refusal({.parts = 2, .halo = 5, .periodic = true}), HasSubstr("wider than the whole"));
    EXPECT_THAT(refusal({.axes = {{.parts = 1024}, {.parts = 1024}, {.parts = 2}}}),
                HasSubstr("at most 1048576 parts"));
  });
}

}  // namespace
}  // namespace orrery::testing
