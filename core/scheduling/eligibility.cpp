#include "scheduling/eligibility.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "data/datum.hpp"
#include "support/messages.hpp"

namespace orrery::core {
namespace {

/// Why the worker's memory cannot hold the task; empty if it can.
std::string shortage(const detail::Task& task, const Worker& worker) {
  std::size_t bytes = 0;
  for (auto access = task.accesses.begin(); access != task.accesses.end(); ++access) {
    const Datum& datum = *access->datum;
    const bool is_repeat = std::ranges::find(task.accesses.begin(), access, &datum, &Access::datum) != access;
    if (is_repeat ||
        (worker.kind == DeviceKind::cpu ? datum.borrowed : access->stays_on_host || datum.copies.home))
      continue;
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

template <class Uses>
std::optional<int> ask(const detail::Kernel& kernel, void* arguments, const Uses& uses, const Worker& worker,
                       int from) {
  SmallArray<detail::Binding, 8> shapes;
  shapes.reset(uses.size());
  for (std::size_t i = 0; i < shapes.size(); ++i) shapes[i] = {uses[i].datum->layout.get(), nullptr};
  return kernel.next_variant({&worker, nullptr, shapes.begin(), arguments, from});
}

void check_width(const detail::Task& task, int width) {
  if (width < 1) refuse(task, fmt::format("cannot have a width of {}", width));
  if (width == 1) return;
  if (task.parallelism == detail::Parallelism::none)
    refuse(task, "has a width, but no fork_join or spmd kernel");
  if (task.options.worker) refuse(task, "cannot have both a width and a worker");
}

}  // namespace

void refuse(const detail::Task& task, std::string_view reason) {
  throw UsageError{fmt::format("task '{}' ({}) {}", task.name, place_in_source(task.site), reason)};
}

std::optional<int> first_variant(const detail::Task& task, const Worker& worker, std::string& why_not) {
  if ((task.kinds & detail::bit(worker.kind)) == 0) return std::nullopt;
  const auto variant = task.has_predicate ? ask(*task.kernel, task.arguments, task.accesses, worker, 0) : 0;
  if (!variant || worker.memory == 0) return variant;
  std::string reason = shortage(task, worker);
  if (reason.empty()) return variant;
  why_not = std::move(reason);
  return std::nullopt;
}

std::optional<int> next_variant(const Node& task, const Worker& worker, int from) {
  if (task.kernel->next_variant == nullptr) return from == 0 ? std::optional{0} : std::nullopt;
  try {
    return ask(*task.kernel, task.arguments(), task.operands, worker, from);
  } catch (...) {
    return std::nullopt;
  }
}

Places places_for(const detail::Task& task, std::span<const Hardware> workers, std::size_t cpus) {
  if (task.options.width) check_width(task, *task.options.width);
  if (task.options.group && task.options.worker) refuse(task, "cannot have both a group and a worker");
  const bool has_only_cores = workers.size() == cpus && workers.front().worker.memory == 0;
  if (has_only_cores && !task.has_predicate && !task.options.worker &&
      (task.kinds & detail::bit(DeviceKind::cpu)) != 0)
    return on_cpus;
  Places places = 0;
  std::string too_large;
  const auto consider = [&](std::size_t number) {
    if (first_variant(task, workers[number].worker, too_large))
      places |= place_of(static_cast<WorkerId>(number), cpus);
  };

  if (const auto pinned = task.options.worker) {
    if (*pinned < 0 || std::cmp_greater_equal(*pinned, workers.size())) {
      refuse(task, fmt::format("names worker {}, but this rank has {}", *pinned, workers.size()));
    }
    consider(*pinned);
  } else {
    // The last CPU worker stands for them all, unless a group may have been chosen to suit the predicate.
    const std::size_t first =
        task.options.group && task.has_predicate ? 0 : std::max<std::size_t>(cpus, 1) - 1;
    for (std::size_t number = first; number < workers.size(); ++number) consider(number);
  }
  if (places == 0)
    refuse(task, too_large.empty() ? "has no kernel for any worker that it may use" : too_large);
  return places;
}

}  // namespace orrery::core
