#pragma once

#include <memory>
#include <new>
#include <source_location>
#include <span>
#include <type_traits>

#include <orrery/task.hpp>

namespace orrery::core {

/// A task of the runtime's own, on the host. `work` is called with the bindings of the operands.
template <class Work>
detail::Task housekeeping(const char* name, Work& work, std::span<const detail::Access> accesses,
                          std::source_location site, int priority = 0) {
  static constexpr detail::Kernel kernel{
      .run = [](const detail::KernelCall& call) { (*static_cast<Work*>(call.arguments))(call.operands); },
      .move_arguments = [](void* from, void* to) { new (to) Work{std::move(*static_cast<Work*>(from))}; },
      .destroy_arguments = [](void* kept) { std::destroy_at(static_cast<Work*>(kept)); },
      .argument_bytes = sizeof(Work)};
  return {.name = name,
          .kernel = &kernel,
          .arguments = &work,
          .kinds = detail::bit(DeviceKind::cpu),
          .role = detail::Role::housekeeping,
          .accesses = accesses,
          .options = {.priority = priority},
          .site = site};
}

}  // namespace orrery::core
