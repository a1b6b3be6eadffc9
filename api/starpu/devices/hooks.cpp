#include "devices/hooks.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include <orrery/task.hpp>

#include "devices/accelerator.hpp"
#include "runtime/base.hpp"

namespace orrery::starpu {
namespace {

void copy_through_host(Spot from, Spot to, std::size_t bytes) {
  constexpr std::size_t largest_step = 16 << 20;
  std::vector<std::byte> staging(std::min(bytes, largest_step));
  const Spot host{0, reinterpret_cast<std::uintptr_t>(staging.data())};
  for (std::size_t done = 0; done < bytes; done += largest_step) {
    const std::size_t step = std::min(largest_step, bytes - done);
    accelerator_at(from.node).copy({from.node, from.buffer, from.offset + done}, host, step);
    accelerator_at(to.node).copy(host, {to.node, to.buffer, to.offset + done}, step);
  }
}

}  // namespace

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
  if (bytes == 0) return;
  if (from.node == 0 && to.node == 0) {
    std::memmove(to.address(), from.address(), bytes);
  } else if (from.node == 0 || to.node == 0 || from.node == to.node) {
    accelerator_at(std::max(from.node, to.node)).copy(from, to, bytes);
  } else {
    copy_through_host(from, to, bytes);
  }
}

}  // namespace orrery::starpu
