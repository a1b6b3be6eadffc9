#include "devices/accelerator.hpp"

#include <fmt/format.h>

#include <cerrno>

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
    for (const core::Hardware& hardware : session().cost_model().workers().subspan(first_worker))
      all.push_back(make_accelerator(session().memories().spaces[all.size()].device(), hardware.worker));
  }

  int first_worker = static_cast<int>(session().cost_model().cpus());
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

void run_on_device(const detail::KernelCall& call, bool is_asynchronous,
                   const std::function<void()>& kernel) {
  Here& thread = here();
  thread.device_context = call.context;
  accelerator_of(thread.worker)->prepare_kernel(is_asynchronous);
  kernel();
  thread.device_context = nullptr;
}

}  // namespace orrery::starpu
