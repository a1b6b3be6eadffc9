#include "devices/accelerator.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <vector>

#include <orrery/error.hpp>

#include "runtime/instance.hpp"

namespace orrery::starpu {
namespace {

std::unique_ptr<Accelerator> make_accelerator([[maybe_unused]] core::Device& device, const Worker& worker) {
#ifdef STARPU_USE_CUDA
  if (worker.kind == DeviceKind::cuda) return make_cuda_accelerator(device);
#endif
#ifdef STARPU_USE_OPENCL
  if (worker.kind == DeviceKind::opencl) return make_opencl_accelerator(device, worker.ordinal);
#endif
  throw UsageError{fmt::format("StarPU's API has no {} devices", to_string(worker.kind))};
}

struct Accelerators {
  Accelerators() {
    for (const core::Hardware& hardware : session().cost_model().workers()) {
      if (hardware.worker.kind == DeviceKind::cpu) {
        ++first_worker;
      } else {
        all.push_back(make_accelerator(session().memories().spaces[all.size()].device(), hardware.worker));
      }
    }
  }

  int first_worker = 0;
  std::vector<std::unique_ptr<Accelerator>> all;
};

}  // namespace

void InterfaceCopy::check(int outcome) {
  if (outcome != 0 && outcome != -EAGAIN)
    throw Error{fmt::format("an interface's copy method failed ({})", outcome)};
}

void* Accelerator::running_context() const {
  return accelerator_of(here().worker) == this ? here().device_context : nullptr;
}

std::span<const std::unique_ptr<Accelerator>> accelerators() { return part<Accelerators>().all; }

Accelerator& accelerator_at(unsigned node) {
  if (node == 0 || node > accelerators().size())
    throw UsageError{fmt::format("memory node {} is not an accelerator's", node)};
  return *accelerators()[node - 1];
}

Accelerator* accelerator_of(int worker) {
  if (worker < 0) return nullptr;
  const auto& [first_worker, all] = part<Accelerators>();
  const int number = worker - first_worker;
  return number >= 0 && number < std::ssize(all) ? all[number].get() : nullptr;
}

int device_id_of(int worker) {
  const Accelerator* accelerator = accelerator_of(worker);
  return accelerator != nullptr ? accelerator->id() : worker;
}

bool pin(void* block, std::size_t bytes) {
  return running() != nullptr &&
         running()->session->memories().host_memory.pin(static_cast<std::byte*>(block), bytes);
}

void unpin(void* block) {
  if (running() != nullptr) running()->session->memories().host_memory.unpin(static_cast<std::byte*>(block));
}

}  // namespace orrery::starpu
