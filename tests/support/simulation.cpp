#include "support/simulation.hpp"

#include <algorithm>

#include "session.hpp"
#include "transport/simulated_network.hpp"
#include "workers/event_loop.hpp"

namespace orrery::testing {

void simulate(const std::vector<SimulatedRank>& ranks,
              const std::function<void(Runtime&, const Timer&)>& program) {
  core::EventLoop loop{1};
  const auto count = static_cast<int>(ranks.size());
  mpi::SimulatedNetwork network{count, {}, loop};
  loop.run(count, [&](int number, std::shared_ptr<core::Driver> driver) {
    const SimulatedRank& rank = ranks[number];
    api::Platform platform{.transport = network.connect(number),
                           .driver = std::move(driver),
                           .simulated_devices = rank.devices,
                           .cpu_pace = rank.cpu_pace,
                           .virtual_flops_per_second = rank.core_flops_per_second,
                           .environment = {}};
    if (!rank.cpu_pace)
      platform.cpu_pace = [&](const core::Node& task) { return task.flops / rank.core_flops_per_second; };
    Runtime runtime{std::make_unique<api::Session>(std::move(platform), rank.settings)};
    program(runtime, [&](const std::function<void()>& submit) {
      runtime.wait();
      const double start = loop.now();
      submit();
      runtime.wait();
      return loop.now() - start;
    });
  });
}

}  // namespace orrery::testing
