#include <orrery/predict.hpp>

#include <algorithm>
#include <cmath>

#include "learner.hpp"
#include "prediction/stage.hpp"
#include "run_models.hpp"
#include "session.hpp"
#include "workers/event_loop.hpp"

namespace orrery {
namespace {

MachineDescription::Processor processor_of(const core::Hardware& hardware) {
  return {hardware.worker.model, hardware.flops_per_second, hardware.memory_bytes_per_second,
          hardware.task_latency};
}

}  // namespace

MachineDescription describe_this_machine(const Settings& settings) {
  Settings with_a_core = settings;
  with_a_core.cpus = 1;
  with_a_core.policy = "lws";  // The environment may name one that only the program knows.
  const api::Assembly here = api::assemble({}, with_a_core, {nullptr, {}});
  MachineDescription machine{.nodes = 1,
                             .cores = here.machine.cores,
                             .core = processor_of(here.parts.cpus.front().hardware),
                             .memory = here.machine.memory};
  const api::RunModels models{here.chosen};
  for (const auto& accelerator : here.parts.accelerators) {
    const core::Hardware& gpu = accelerator.device->hardware();
    const core::Link link = models.learner()->predict(core::upload_link(gpu));
    machine.gpus.push_back(
        {gpu.worker.kind, processor_of(gpu), gpu.worker.memory, {link.latency, link.bytes_per_second}});
  }
  return machine;
}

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
