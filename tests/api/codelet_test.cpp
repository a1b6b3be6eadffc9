#include <gmock/gmock.h>

#include <array>
#include <memory>
#include <string>

#include "support/codelets.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using Add = decltype(add);
static_assert(std::is_invocable_v<Add, Handle<Number>, Handle<Number>>);
static_assert(!std::is_invocable_v<Add, Handle<Number>>, "wrong arity");
static_assert(!std::is_invocable_v<Add, Handle<Number>, Handle<Scalar<double>>>, "wrong element");
static_assert(!std::is_invocable_v<Add, Handle<Number>, Handle<Numbers>>, "wrong layout");
static_assert(!std::is_invocable_v<Add, Handle<Number>, int>, "a value for an operand");

constexpr void (*no_kernel)(CudaContext&) = nullptr;
static_assert(Codelet<>{.cuda = no_kernel}.cuda.count == 0, "a null pointer is no kernel");

TEST(Codelets, APartlyWrittenOperandKeepsItsOtherEntriesAndMayStartUnwritten) {
  static constexpr Codelet<int, PartlyOut<Numbers>> set{.name = "set",
                                                        .cpu = [](int at, auto v) { v[at] = at + 1; }};
  for (const int devices : {0, 2}) {
    run_world({.ranks = 2, .cpus = 2 - devices, .devices = devices}, [](Runtime& runtime) {
      const auto v = runtime.create<Numbers>({4}, {.owner = 0});
      for (int at = 0; at < 4; ++at) runtime.submit(set(at, v), {.rank = 1 - at % 2, .worker = at / 2});
      runtime.broadcast(v);
      const auto held = runtime.read(v);
      EXPECT_THAT(std::vector(held->begin(), held->end()), ::testing::ElementsAre(1, 2, 3, 4));
    });
  }
}

TEST(Codelets, ValuesAreCopiedAtSubmission) {
  constexpr Codelet<std::string, Out<Number>, std::array<int, 100>> measure{
      .cpu = [](const std::string& text, auto out, const auto& table) {
        *out = std::ssize(text) + table.back();
      }};
  run_world({}, [&](Runtime& runtime) {
    std::string text(50, 'x');
    std::array<int, 100> table{};
    table.back() = 3;
    const auto out = runtime.create<Number>();
    runtime.submit(measure(text, out, table));
    text.clear();
    table.back() = 0;
    EXPECT_EQ(runtime.get(out), 53);
  });
}

TEST(Codelets, CapturesAreDestroyedBeforeTheWaitReturnsEvenIfTheTaskIsSkipped) {
  run_world({}, [](Runtime& runtime) {
    const auto shared = std::make_shared<int>(0);
    const auto x = number(runtime, 0);
    runtime.submit(task("move-only", [shared, owned = std::make_unique<int>(4)] { *shared = *owned; }));
    runtime.submit(explode(x));
    runtime.submit(task("skipped", [shared](auto) { *shared = -1; }, In{x}));
    EXPECT_THROW(runtime.wait(), TaskError);
    EXPECT_EQ(*shared, 4);
    EXPECT_EQ(shared.use_count(), 1);
  });
}

TEST(Codelets, ATaskMayHaveManyOperands) {
  run_world({}, [](Runtime& runtime) {
    const auto sum = runtime.create<Number>();
    const auto in = [&](int value) { return In{number(runtime, value)}; };
    runtime.submit(task(
        "sum", [](auto out, auto... terms) { *out = (*terms + ...); }, Out{sum}, in(1), in(2), in(3), in(4),
        in(5), in(6), in(7), in(8), in(9)));
    EXPECT_EQ(runtime.get(sum), 45);
  });
}

TEST(Codelets, FlopsAreCountedFromTheShapes) {
  constexpr Codelet<Out<Matrix<float>>, int> count{
      .cpu = [](auto, int) {}, .flops = [](auto a, int times) { return a.rows * a.cols * times; }};
  run_world({.cpus = 1}, [&](Runtime& runtime) {
    runtime.submit(count(runtime.create<Matrix<float>>({3, 5}), 2));
    runtime.wait();
    EXPECT_EQ(runtime.statistics().workers[0].flops, 30);
  });
}

}  // namespace
}  // namespace orrery::testing
