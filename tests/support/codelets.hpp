#pragma once

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <vector>

#include <orrery/orrery.hpp>

namespace orrery::testing {

using Number = Scalar<int>;
using Numbers = Vector<int>;

inline constexpr Codelet<Out<Number>, int> set{.name = "set", .cpu = [](auto x, int value) { *x = value; }};
inline constexpr Codelet<In<Number>, InOut<Number>> add{.name = "add",
                                                        .cpu = [](auto x, auto sum) { *sum += *x; }};
inline constexpr Codelet<InOut<Number>> explode{.name = "explode",
                                                .cpu = [](auto) { throw KernelError{"no luck", 13}; }};

inline constexpr Codelet<Out<Numbers>, int> fill{
    .name = "fill", .cpu = [](auto x, int value) { std::ranges::fill(x, value); }};
inline constexpr Codelet<In<Numbers>, Out<Number>> total{
    .name = "total", .cpu = [](auto x, auto sum) { *sum = std::accumulate(x.begin(), x.end(), 0); }};
inline constexpr Codelet<Reduce<Numbers, Sum>> add_one{.name = "add_one", .cpu = [](auto x) {
                                                         for (int& entry : x) ++entry;
                                                       }};

/// Collective.
inline std::vector<int> contents(Runtime& runtime, const Handle<Numbers>& handle) {
  runtime.broadcast(handle);
  const auto held = runtime.read(handle);
  return {held->begin(), held->end()};
}

inline Handle<Number> number(Runtime& runtime, int value, const Placement& placement = {}) {
  auto handle = runtime.create<Number>({}, placement);
  runtime.submit(set(handle, value));
  return handle;
}

/// Collective: the messages that all ranks have sent.
inline std::uint64_t messages(Runtime& runtime) {
  runtime.wait();
  std::uint64_t count = runtime.statistics().messages_sent;
  runtime.all_reduce(std::span{&count, 1});
  return count;
}

inline std::uint64_t tasks_run(const Runtime& runtime) {
  std::uint64_t count = 0;
  for (const WorkerStatistics& worker : runtime.statistics().workers) count += worker.tasks;
  return count;
}

}  // namespace orrery::testing
