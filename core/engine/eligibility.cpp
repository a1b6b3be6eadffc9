#include "engine/eligibility.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "data/datum.hpp"

namespace orrery::core {
namespace {

/// Why the worker's memory cannot hold the task; empty if it can.
std::string shortage(const detail::Task& task, const Worker& worker) {
  std::size_t bytes = 0;
  for (auto access = task.accesses.begin(); access != task.accesses.end(); ++access) {
    const Datum& datum = *access->datum;
    const bool is_repeat = std::ranges::find(task.accesses.begin(), access, &datum, &Access::datum) != access;
    if (is_repeat || (datum.borrowed && worker.kind == DeviceKind::cpu)) continue;
    const std::size_t own = datum.layout->declared_bytes();
    if (worker.largest_operand != 0 && own > worker.largest_operand) {
      return fmt::format("has an operand of {} bytes, and the device takes at most {}", own,
                         worker.largest_operand);
    }
    bytes += own;
  }
  if (bytes <= worker.memory) return {};
  return fmt::format("needs {} bytes on a {} that has {}", bytes,
                     worker.kind == DeviceKind::cpu ? "host" : "device", worker.memory);
}

bool is_accepted(const detail::Task& task, const Worker& worker) {
  SmallArray<detail::Binding, 8> shapes;
  shapes.reset(task.accesses.size());
  for (std::size_t i = 0; i < shapes.size(); ++i) shapes[i] = {task.accesses[i].datum->layout.get(), nullptr};
  return task.kernel->can_run({&worker, nullptr, shapes.begin(), task.arguments});
}

[[noreturn]] void refuse(const detail::Task& task, std::string_view reason) {
  throw UsageError{
      fmt::format("task '{}' ({}:{}) {}", task.name, task.site.file_name(), task.site.line(), reason)};
}

}  // namespace

Places places_for(const detail::Task& task, std::span<const Hardware> workers, std::size_t cpus) {
  Places places = 0;
  std::string too_large;
  const auto consider = [&](std::size_t number) {
    const Worker& worker = workers[number].worker;
    if ((task.kinds & detail::bit(worker.kind)) == 0 || (task.has_predicate && !is_accepted(task, worker)))
      return;
    if (worker.memory != 0) {
      if (std::string reason = shortage(task, worker); !reason.empty()) return too_large.swap(reason);
    }
    places |= place_of(static_cast<WorkerId>(number), cpus);
  };

  if (const auto pinned = task.options.worker) {
    if (*pinned < 0 || std::cmp_greater_equal(*pinned, workers.size())) {
      refuse(task, fmt::format("names worker {}, but this rank has {}", *pinned, workers.size()));
    }
    consider(*pinned);
  } else {
    // The last CPU worker stands for them all.
    for (std::size_t number = std::max<std::size_t>(cpus, 1) - 1; number < workers.size(); ++number)
      consider(number);
  }
  if (places == 0)
    refuse(task, too_large.empty() ? "has no kernel for any worker that it may use" : too_large);
  return places;
}

}  // namespace orrery::core
