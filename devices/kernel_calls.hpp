#pragma once

#include <vector>

#include "device/device.hpp"
#include "node/node.hpp"

namespace orrery::devices {

/// Calls the kernel of what `Device::launch` has been given, once.
inline void call_kernel(core::Tasks tasks, const Worker& worker, void* context,
                        const detail::Binding* operands) {
  const detail::Kernel& kernel = *tasks.front()->kernel;
  if (tasks.size() == 1) return kernel.run(tasks.front()->call(worker, context, operands));
  std::vector<detail::KernelCall> calls;
  calls.reserve(tasks.size());
  for (const core::Node* task : tasks) {
    calls.push_back(task->call(worker, context, operands));
    operands += task->operands.size();
  }
  calls.front().count = calls.size();
  kernel.run(calls.front());
}

}  // namespace orrery::devices
