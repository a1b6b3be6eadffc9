#include "devices/bounce_buffer.hpp"

#include <fmt/format.h>

#include <memory>

#include <orrery/error.hpp>

#include "devices/accelerator.hpp"
#include "runtime/instance.hpp"

namespace orrery::starpu {

bool BounceBuffer::take(Way way) const {
  Accelerator* accelerator = accelerator_of(here().worker);
  if (accelerator == nullptr) return false;
  const unsigned node = starpu_worker_get_local_memory_node();
  core::Device& device = session().memories().spaces[node - 1].device();
  const auto give_back = [&](std::byte* block) { device.free(block); };
  const std::unique_ptr<std::byte, decltype(give_back)> block{device.allocate(packed.size()), give_back};
  if (!block) throw Error{fmt::format("the device has no room to copy {} bytes", packed.size())};

  void* interface = bind(node, block.get());
  const Spot on_host{STARPU_MAIN_RAM, reinterpret_cast<std::uintptr_t>(packed.data())};
  const Spot on_device{node, accelerator->piece(block.get(), 0, packed.size())};
  if (way == Way::unpack) {
    accelerator->copy(on_host, on_device, packed.size());
    return accelerator->copy_by_method(methods, {interface, node, home, STARPU_MAIN_RAM});
  }
  if (!accelerator->copy_by_method(methods, {home, STARPU_MAIN_RAM, interface, node})) return false;
  accelerator->copy(on_device, on_host, packed.size());
  return true;
}

}  // namespace orrery::starpu
