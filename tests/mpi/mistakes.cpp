// Makes the mistake that its argument names, on three real ranks, and catches nothing.

#include <map>
#include <thread>

#include "support/codelets.hpp"

namespace {

using namespace orrery;
using namespace orrery::testing;

void skip(Runtime& rt) {
  const auto x = number(rt, 1, {.owner = 0});
  const auto sum = number(rt, 1, {.owner = 1});
  if (rt.rank() != 0) rt.submit(add(x, sum));
}

void skip_while_skipping(Runtime& rt) {
  const auto x = number(rt, 1, {.owner = 0});
  const auto sum = number(rt, 1, {.owner = 1});
  const auto scope = rt.allow_skipping();
  if (rt.rank() != 1) rt.submit(add(x, sum));
}

void reorder(Runtime& rt) {
  const auto x = number(rt, 1, {.owner = 0});
  const auto sum = number(rt, 1, {.owner = 1});
  if (rt.rank() == 1) rt.submit(set(x, 2));
  rt.submit(add(x, sum));
  if (rt.rank() != 1) rt.submit(set(x, 2));
}

void owner(Runtime& rt) { number(rt, 1, {.owner = rt.rank() == 2 ? 1 : 0}); }

void size(Runtime& rt) {
  const auto x = rt.create<Numbers>({10 + rt.rank()}, {.owner = 0});
  rt.submit(fill(x, 1));
  rt.submit(total(x, rt.create<Number>({}, {.owner = 1})));
}

void id(Runtime& rt) {
  if (rt.rank() == 1) rt.create<Number>({}, {.owner = 0});
  rt.get(number(rt, 1, {.owner = 0}));
}

void cycle(Runtime& rt) {
  if (rt.rank() != 1) return;
  const auto x = number(rt, 1);
  const auto sum = number(rt, 1);
  const auto held = rt.write(x);
  rt.submit(add(x, sum));
  rt.get(sum);
}

void unreleased(Runtime& rt) {
  const auto x = number(rt, 1, {.owner = 1});
  std::optional<Acquired<ScalarView<int>>> held;
  if (rt.rank() == 1) rt.write(x, [&](auto view) { held = std::move(view); });
  rt.get(x);
}

void wait_inside(Runtime& rt) {
  rt.submit(task("impatient", [&] { rt.wait(); }), {.rank = 2});
}

void unwritten(Runtime& rt) {
  rt.submit(add(rt.create<Number>({}, {.owner = 0}), number(rt, 1, {.owner = 1})));
}

constexpr Codelet<InOut<Number>, InOut<Number>> raise_both{.name = "raise_both",
                                                           .cpu = [](auto x, auto y) { *y = ++*x; }};

void no_owner(Runtime& rt) {
  const auto shared = number(rt, 1);
  for (int round = 0; round < 3; ++round) {
    rt.submit(raise_both(shared, number(rt, 0, {.owner = 0})));
    for (int rank = 0; rank < rt.ranks(); ++rank) rt.submit(add(shared, number(rt, 0, {.owner = rank})));
  }
}

/// No mistake: a counter for each rank, and a value that all ranks set again.
void own_values(Runtime& rt) {
  const auto counter = number(rt, 0);
  const auto reset = number(rt, 0);
  for (int rank = 0; rank < rt.ranks(); ++rank)
    rt.submit(raise_both(counter, number(rt, 0, {.owner = rank})));
  rt.submit(raise_both(reset, number(rt, 0, {.owner = 0})));
  rt.submit(set(reset, 5));
  for (int rank = 0; rank < rt.ranks(); ++rank) {
    for (const auto& value : {counter, reset}) rt.submit(add(value, number(rt, 0, {.owner = rank})));
  }
}

/// No mistake, but what looks like one for longer than Orrery's patience.
void late(Runtime& rt) {
  if (rt.rank() == 0) std::this_thread::sleep_for(std::chrono::seconds{15});
  rt.get(number(rt, 1, {.owner = 0}));
}

void long_kernel(Runtime& rt) {
  const auto x = number(rt, 1, {.owner = 1});
  rt.submit(task("slow", [](auto) { std::this_thread::sleep_for(std::chrono::seconds{15}); }, InOut{x}));
  rt.get(x);
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::map<std::string_view, void (*)(Runtime&)> mistakes{{"skip", skip},
                                                                {"skip_while_skipping", skip_while_skipping},
                                                                {"reorder", reorder},
                                                                {"owner", owner},
                                                                {"size", size},
                                                                {"id", id},
                                                                {"cycle", cycle},
                                                                {"unreleased", unreleased},
                                                                {"wait_inside", wait_inside},
                                                                {"unwritten", unwritten},
                                                                {"no_owner", no_owner},
                                                                {"own_values", own_values},
                                                                {"late", late},
                                                                {"long_kernel", long_kernel}};
  Runtime rt{mpi::world(), {.cpus = 1, .cuda = 0, .opencl = 0}};
  mistakes.at(argv[1])(rt);
  rt.wait();
}
