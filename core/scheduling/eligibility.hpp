#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "device/device.hpp"
#include "node/node.hpp"

namespace orrery::core {

/// Throws UsageError, which names the task and its source line.
[[noreturn]] void refuse(const detail::Task& task, std::string_view reason);

/// The first variant of the task that the worker may run and hold; otherwise `why_not` may get the reason.
std::optional<int> first_variant(const detail::Task& task, const Worker& worker, std::string& why_not);
/// The first variant from `from` on that the worker may run. If the predicate throws there is none, and the
/// task fails when it runs.
std::optional<int> next_variant(const Node& task, const Worker& worker, int from);

/// The places that have a kernel for the task, that its predicate accepts, and whose memory can hold its
/// operands. Throws UsageError, with the reason, if there are none.
Places places_for(const detail::Task& task, std::span<const Hardware> workers, std::size_t cpus);

}  // namespace orrery::core
