#include "support/simulation.hpp"

#include <algorithm>

#include "progress/event_loop.hpp"
#include "session.hpp"
#include "transport/simulated_network.hpp"

namespace orrery::testing {

double Timer::operator()(const std::function<void()>& submit) const {
  runtime_.wait();
  const double start = now();
  submit();
  runtime_.wait();
  return now() - start;
}

void Timer::sleep(double seconds) const {
  core::EventCount never_rung;
  driver_.wait(never_rung, [] { return false; }, seconds);
}

std::uint64_t Timer::stealing_messages() const {
  using enum mpi::MessageKind;
  std::uint64_t count = 0;
  for (const auto kind : {offer, request, reply, loot, outcome}) count += transport_.posted(kind);
  return count;
}

void simulate(const std::vector<SimulatedRank>& ranks,
              const std::function<void(Runtime&, const Timer&)>& program) {
  core::EventLoop loop{1};
  const auto count = static_cast<int>(ranks.size());
  mpi::SimulatedNetwork network{count, {}, loop};
  loop.run(count, [&](int number, const std::shared_ptr<core::Driver>& driver) {
    const SimulatedRank& rank = ranks[number];
    api::Platform platform{.transport = network.connect(number),
                           .driver = driver,
                           .simulated_devices = rank.devices,
                           .cpu_pace = rank.cpu_pace,
                           .virtual_flops_per_second = rank.core_flops_per_second,
                           .virtual_memory = rank.memory,
                           .environment = {}};
    if (!rank.cpu_pace)
      platform.cpu_pace = [&](const core::Node& task) { return task.flops / rank.core_flops_per_second; };
    const mpi::Transport& transport = *platform.transport;
    Runtime runtime{std::make_unique<api::Session>(std::move(platform), rank.settings)};
    program(runtime, {runtime, *driver, transport});
  });
}

}  // namespace orrery::testing
