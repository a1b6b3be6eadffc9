#pragma once

#include "memory/memories.hpp"

namespace orrery::core {

/// Chooses the accelerator for a ready box task, or else the host, so that the destination stays where it
/// is. It notes in the operands which of them stay outside that accelerator.
std::optional<DeviceId> place_box_task(Memories& memories, Node& task);

/// For a box task whose unfinished predecessors have all been issued on the accelerator: whether it belongs
/// there too, with both its operands.
bool belongs_behind_predecessors(Memories& memories, const Node& task, DeviceId device);

}  // namespace orrery::core
