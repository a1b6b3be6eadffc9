#include "devices/cuda_accelerator.hpp"

#include <starpu.h>

#include "runtime/base.hpp"

namespace orrery::starpu {

using devices::check;

std::unique_ptr<Accelerator> make_cuda_accelerator(core::Device& device) {
  return std::make_unique<CudaAccelerator>(dynamic_cast<devices::CudaDevice&>(device));
}

CudaAccelerator::CudaAccelerator(devices::CudaDevice& device) : device_{device} {
  check(devices::cudaGetDeviceProperties(&properties_, device.ordinal()), "cudaGetDeviceProperties");
}

CudaAccelerator* CudaAccelerator::local() {
  return dynamic_cast<CudaAccelerator*>(accelerator_of(here().worker));
}

std::vector<cudaStream_t> CudaAccelerator::streams() const {
  std::vector<cudaStream_t> found(device_.compute_streams());
  for (int number = 0; number < std::ssize(found); ++number) found[number] = device_.compute_stream(number);
  return found;
}

cudaStream_t CudaAccelerator::stream() const {
  const auto* context = static_cast<CudaContext*>(running_context());
  return context != nullptr ? context->stream() : device_.compute_stream(0);
}

void CudaAccelerator::prepare_kernel(bool is_asynchronous) {
  auto& context = *static_cast<CudaContext*>(here().device_context);
  if (!is_asynchronous) context.synchronize();
  if (const auto tell = on_kernel.load()) tell(context.stream());
}

std::uintptr_t CudaAccelerator::piece(std::byte* block, std::size_t offset, std::size_t /*bytes*/) {
  return reinterpret_cast<std::uintptr_t>(block + offset);
}

std::uintptr_t CudaAccelerator::allocate(std::size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(device_.allocate(bytes));
}

void CudaAccelerator::free(std::uintptr_t buffer) { device_.free(Spot{0, buffer}.address()); }

void CudaAccelerator::copy(Spot from, Spot to, std::size_t bytes) {
  copy_now([&](cudaStream_t on) {
    check(devices::cudaMemcpyAsync(to.address(), from.address(), bytes, cudaMemcpyDefault, on),
          "cudaMemcpyAsync");
  });
}

bool CudaAccelerator::copy_by_method(const starpu_data_copy_methods& methods, const InterfaceCopy& copy) {
  const auto blocking = copy.from_node == 0 ? methods.ram_to_cuda : methods.cuda_to_ram;
  const auto streamed = copy.from_node == 0 ? methods.ram_to_cuda_async : methods.cuda_to_ram_async;
  if (blocking == nullptr && streamed == nullptr) return false;
  // This stream follows the default one, where a cudaMemcpy to the device may still be at work on return.
  copy_now([&](cudaStream_t on) { streamed != nullptr ? copy.call(streamed, on) : copy.call(blocking); });
  return true;
}

void CudaAccelerator::copy_now(const std::function<void(cudaStream_t)>& enqueue) const {
  cudaStream_t on = running_context() != nullptr ? stream() : cudaStreamPerThread;
  devices::with_device(id(), [&] {
    enqueue(on);
    check(devices::cudaStreamSynchronize(on), "cudaStreamSynchronize");
  });
}

}  // namespace orrery::starpu
