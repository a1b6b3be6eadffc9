#include "memory/box_placement.hpp"

#include "data/box_task.hpp"

namespace orrery::core {
namespace {

bool is_wanted_on(const Node& task, DeviceId device) {
  return (task.arguments_as<BoxTask>().users & place_of(device)) != 0;
}

bool is_merge(const Node& task) { return task.arguments_as<BoxTask>().kind == BoxTask::Kind::merge; }

/// Whether the task's result depends on what the destination holds.
bool needs_destination(const Node& task) {
  return is_merge(task) ? box_destination(task).datum->written : task.arguments_as<BoxTask>().keeps_rest;
}

/// Flaws are rare, and only the host can leave them out.
bool has_good_inputs(const Node& task, const auto& is_being_written) {
  const auto is_good = [&](Datum& datum) {
    return !datum.poison && !datum.is_blank && (datum.written || is_being_written(datum));
  };
  Datum& destination = *box_destination(task).datum;
  const bool is_unused = !needs_destination(task) && (!is_merge(task) || !destination.poison);
  return is_good(*box_source(task).datum) && (is_unused || is_good(destination));
}

/// Whether the result is to be on the accelerator.
bool ends_on(const Node& task, const DeviceReplicas& memory, DeviceId device) {
  const auto is_there = [&](const Operand& operand) {
    return operand.datum->copies.is_current(memory.replica(*operand.datum));
  };
  const Operand& destination = box_destination(task);
  const bool is_wanted = is_wanted_on(task, device);
  if (needs_destination(task) && is_there(destination))
    return is_wanted || !destination.datum->copies.host_is_current();
  // A copy does not move its destination. A merge has to move one of two operands of the same size.
  return is_wanted && is_there(box_source(task)) && (is_merge(task) || !needs_destination(task)) &&
         footprint(task, device) <= memory.budget();
}

}  // namespace

std::optional<DeviceId> place_box_task(Memories& memories, Node& task) {
  const auto is_on_host = [](const Operand& operand) { return operand.datum->only_on_host.load(); };
  if (memories.devices.empty() || std::ranges::all_of(task.operands, is_on_host) || !is_strided(task) ||
      !has_good_inputs(task, [](Datum&) { return false; }))
    return std::nullopt;
  Operand& source = box_source(task);
  const auto lock = memories.directory.lock();
  const std::deque<DeviceReplicas>& devices = memories.directory.devices();
  const auto first_that = [&](const auto& suits) -> std::optional<DeviceId> {
    for (std::size_t number = 0; number < devices.size(); ++number) {
      if (devices[number].space.device().copies_strided() && suits(devices[number], DeviceId{number}))
        return DeviceId{number};
    }
    return std::nullopt;
  };
  const auto has_source = [&](const DeviceReplicas& memory, DeviceId /*device*/) {
    return source.datum->copies.is_current(memory.replica(*source.datum));
  };
  const auto has_result = [&](const DeviceReplicas& memory, DeviceId device) {
    return ends_on(task, memory, device);
  };
  if (const auto device =
          first_that([&](const auto&... it) { return has_result(it...) && has_source(it...); }))
    return device;

  // Under a limit, whole operands move instead: one that stays on the host could not be spilled meanwhile.
  const bool may_stay_on_host = !is_merge(task) && memories.spill == nullptr;
  if (const auto device = first_that(has_result)) {
    if (!source.datum->copies.host_is_current()) {
      const auto peer = memories.directory.direct_source(*source.datum, *device);
      if (peer && !is_merge(task)) source.peer = static_cast<std::int8_t>(*peer);
    } else {
      source.stays_on_host = may_stay_on_host;
    }
    return device;
  }
  if (!may_stay_on_host || source.datum->copies.host_is_current() ||
      source.datum == box_destination(task).datum)
    return std::nullopt;
  const auto device = first_that(has_source);
  box_destination(task).stays_on_host = device.has_value();
  return device;
}

bool belongs_behind_predecessors(Memories& memories, const Node& task, DeviceId device) {
  if (!memories.spaces[device].device().copies_strided() || !is_strided(task)) return false;
  const auto lock = memories.directory.lock();
  const DeviceReplicas& memory = memories.directory.devices()[device];
  const auto is_being_written = [&](Datum& datum) { return memory.replica(datum).writers != 0; };
  Datum& source = *box_source(task).datum;
  return has_good_inputs(task, is_being_written) && source.copies.is_current(memory.replica(source)) &&
         (is_being_written(*box_destination(task).datum) || ends_on(task, memory, device));
}

}  // namespace orrery::core
