#pragma once

#include <span>

#include "graph/node.hpp"
#include "interfaces/device.hpp"

namespace orrery::core {

/// The places that have a kernel for the task, that its predicate accepts, and whose memory can hold its
/// operands. Throws UsageError, with the reason, if there are none.
Places places_for(const detail::Task& task, std::span<const Hardware> workers, std::size_t cpus);

}  // namespace orrery::core
