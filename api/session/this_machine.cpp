#include <orrery/machine_description.hpp>

#include "assembly.hpp"
#include "run_models.hpp"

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

}  // namespace orrery
