// Copies of bytes between memory nodes, for the copy methods of interfaces.

#include <fmt/format.h>
#include <starpu_data_interfaces.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <vector>

#include "data/arena.hpp"
#include "data/nodes.hpp"
#include "devices/accelerator.hpp"
#include "runtime/instance.hpp"

namespace orrery::starpu {
namespace {

struct Axis {
  std::size_t count;
  std::size_t from_step;
  std::size_t to_step;
};

void copy_run(Spot from, Spot to, std::size_t bytes);

void copy_through_host(Spot from, Spot to, std::size_t bytes) {
  std::vector<std::byte> chunk(std::min<std::size_t>(bytes, 4 << 20));
  const Spot between{STARPU_MAIN_RAM, reinterpret_cast<std::uintptr_t>(chunk.data())};
  for (std::size_t done = 0; done < bytes; done += chunk.size()) {
    const std::size_t now = std::min(chunk.size(), bytes - done);
    copy_run(from.after(done), between, now);
    copy_run(between, to.after(done), now);
  }
}

void copy_run(Spot from, Spot to, std::size_t bytes) {
  if (from.node == STARPU_MAIN_RAM && to.node == STARPU_MAIN_RAM) {
    std::memmove(pointer(to.buffer + to.offset), pointer(from.buffer + from.offset), bytes);
    return;
  }
  const Disk* source = disk_of(from.node);
  const Disk* target = disk_of(to.node);
  const bool is_within_device = from.node == to.node && source == nullptr;
  if (from.node != STARPU_MAIN_RAM && to.node != STARPU_MAIN_RAM && !is_within_device)
    return copy_through_host(from, to, bytes);
  if (source == nullptr && target == nullptr)
    return accelerator_at(std::max(from.node, to.node)).copy(from, to, bytes);
  // In a prediction the data means nothing, and the disk may hold the program's own files.
  if (target != nullptr && session().machine().is_predicted) return;

  const int outcome =
      source != nullptr
          ? source->ops->read(source->base, pointer(from.buffer), pointer(to.buffer + to.offset),
                              static_cast<off_t>(from.offset), bytes)
          : target->ops->write(target->base, pointer(to.buffer), pointer(from.buffer + from.offset),
                               static_cast<off_t>(to.offset), bytes);
  if (outcome < 0) {
    fail(fmt::format("cannot {} {} bytes on the disk of memory node {}: {}",
                     source != nullptr ? "read" : "write", bytes, std::max(from.node, to.node),
                     std::generic_category().message(-outcome)));
  }
}

/// The innermost axis comes first.
void copy_runs(Spot from, Spot to, std::size_t run, std::span<const Axis> axes) {
  if (axes.empty()) return copy_run(from, to, run);
  const Axis& outer = axes.back();
  for (std::size_t index = 0; index < outer.count; ++index) {
    copy_runs(from.after(index * outer.from_step), to.after(index * outer.to_step), run,
              axes.first(axes.size() - 1));
  }
}

int copy(Spot from, Spot to, std::size_t run, std::span<const Axis> axes) {
  for (; !axes.empty() && axes[0].from_step == run && axes[0].to_step == run; axes = axes.subspan(1))
    run *= axes[0].count;
  if (run == 0) return 0;
  if (Arena* arena = Arena::current()) {
    arena->note_copy(from.buffer + from.offset, to.buffer + to.offset, run, !axes.empty());
  } else {
    guarded([&] { copy_runs(from, to, run, axes); });
  }
  return 0;
}

}  // namespace
}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_interface_copy(uintptr_t from, size_t from_offset, unsigned from_node, uintptr_t to,
                          size_t to_offset, unsigned to_node, size_t bytes, void* /*async_data*/) {
  return copy({from_node, from, from_offset}, {to_node, to, to_offset}, bytes, {});
}

int starpu_interface_copy2d(uintptr_t from, size_t from_offset, unsigned from_node, uintptr_t to,
                            size_t to_offset, unsigned to_node, size_t run, size_t count, size_t from_step,
                            size_t to_step, void* /*async_data*/) {
  return copy({from_node, from, from_offset}, {to_node, to, to_offset}, run,
              std::array{Axis{count, from_step, to_step}});
}

int starpu_interface_copy3d(uintptr_t from, size_t from_offset, unsigned from_node, uintptr_t to,
                            size_t to_offset, unsigned to_node, size_t run, size_t count1, size_t from_step1,
                            size_t to_step1, size_t count2, size_t from_step2, size_t to_step2,
                            void* /*async_data*/) {
  return copy({from_node, from, from_offset}, {to_node, to, to_offset}, run,
              std::array{Axis{count1, from_step1, to_step1}, Axis{count2, from_step2, to_step2}});
}

int starpu_interface_copy4d(uintptr_t from, size_t from_offset, unsigned from_node, uintptr_t to,
                            size_t to_offset, unsigned to_node, size_t run, size_t count1, size_t from_step1,
                            size_t to_step1, size_t count2, size_t from_step2, size_t to_step2, size_t count3,
                            size_t from_step3, size_t to_step3, void* /*async_data*/) {
  return copy({from_node, from, from_offset}, {to_node, to, to_offset}, run,
              std::array{Axis{count1, from_step1, to_step1}, Axis{count2, from_step2, to_step2},
                         Axis{count3, from_step3, to_step3}});
}

// NOLINTBEGIN(readability-non-const-parameter): StarPU's signature.
int starpu_interface_copynd(uintptr_t from, size_t from_offset, unsigned from_node, uintptr_t to,
                            size_t to_offset, unsigned to_node, size_t element_bytes, size_t axes,
                            uint32_t* counts, uint32_t* from_steps, uint32_t* to_steps,
                            void* /*async_data*/) {
  std::vector<Axis> all(axes);
  for (std::size_t axis = 0; axis < axes; ++axis)
    all[axis] = {counts[axis], from_steps[axis] * element_bytes, to_steps[axis] * element_bytes};
  return copy({from_node, from, from_offset}, {to_node, to, to_offset}, element_bytes, all);
}
// NOLINTEND(readability-non-const-parameter)

void starpu_interface_start_driver_copy_async(unsigned /*from_node*/, unsigned /*to_node*/, double* start) {
  *start = 0;
}

void starpu_interface_end_driver_copy_async(unsigned /*from_node*/, unsigned /*to_node*/, double /*start*/) {}

void starpu_interface_data_copy(unsigned /*from_node*/, unsigned /*to_node*/, size_t /*bytes*/) {}
