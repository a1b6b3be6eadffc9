#include "devices/hooks.hpp"

#include <algorithm>

#include <orrery/task.hpp>

#include "devices/accelerator.hpp"
#include "runtime/base.hpp"

namespace orrery::starpu {

void run_on_device(const detail::KernelCall& call, bool is_asynchronous,
                   const std::function<void()>& kernel) {
  Here& thread = here();
  thread.device_context = call.context;
  accelerator_of(thread.worker)->prepare_kernel(is_asynchronous);
  kernel();
  thread.device_context = nullptr;
}

std::uintptr_t piece_on_device(unsigned node, std::byte* block, std::size_t offset, std::size_t bytes) {
  return accelerator_at(node).piece(block, offset, bytes);
}

bool buffers_are_addresses(unsigned node) {
  return node == 0 || accelerator_at(node).buffers_are_addresses();
}

std::uintptr_t allocate_on_device(unsigned node, std::size_t bytes) {
  return bytes != 0 ? accelerator_at(node).allocate(bytes) : 0;
}

void free_on_device(unsigned node, std::uintptr_t buffer) {
  if (buffer != 0) accelerator_at(node).free(buffer);
}

void copy_between_nodes(Spot from, Spot to, std::size_t bytes) {
  if (bytes != 0) accelerator_at(std::max(from.node, to.node)).copy(from, to, bytes);
}

}  // namespace orrery::starpu
