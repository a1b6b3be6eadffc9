#include <orrery/predict.hpp>

#include <algorithm>
#include <cmath>

#include "progress/event_loop.hpp"
#include "session.hpp"
#include "stage.hpp"

namespace orrery {

Prediction predict(const MachineDescription& machine, int ranks, const std::function<void(Runtime&)>& program,
                   const Settings& settings) {
  api::Stage stage{machine, ranks, settings, core::process_environment()};
  core::EventLoop loop{1};
  mpi::SimulatedNetwork network{ranks, stage.network(), loop};
  double start = HUGE_VAL;
  double end = 0;
  loop.run(ranks, [&](int rank, std::shared_ptr<core::Driver> driver) {
    api::Platform platform{.transport = network.connect(rank), .driver = std::move(driver)};
    stage.seat(rank, platform);
    Runtime runtime{std::make_unique<api::Session>(std::move(platform), settings)};
    start = std::min(start, runtime.now());
    program(runtime);
    runtime.wait();
    end = runtime.now();
  });
  return stage.prediction(end - start);
}

}  // namespace orrery
