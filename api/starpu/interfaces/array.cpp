#include "interfaces/array.hpp"

#include <starpu.h>

#include <algorithm>
#include <span>

#include "devices/accelerator.hpp"

namespace orrery::starpu {
namespace {

/// One axis of a copy, with strides in bytes.
struct Loop {
  std::size_t count;
  std::size_t from_stride;
  std::size_t to_stride;
};

/// On the host, programs that fill an interface themselves often set `ptr` alone.
Spot spot_of(const Start& start, unsigned node) {
  return node == STARPU_MAIN_RAM ? Spot{node, start.ptr} : Spot{node, start.dev_handle, start.offset};
}

/// The innermost loop comes first.
void copy_runs(Spot from, Spot to, std::size_t run, std::span<const Loop> loops) {
  const Loop outer = loops.empty() ? Loop{1, run, run} : loops.back();
  if (loops.size() <= 1) {
    starpu_interface_copy2d(from.buffer, from.offset, from.node, to.buffer, to.offset, to.node, run,
                            outer.count, outer.from_stride, outer.to_stride, nullptr);
    return;
  }
  for (std::size_t i = 0; i < outer.count; ++i)
    copy_runs(from.after(i * outer.from_stride), to.after(i * outer.to_stride), run,
              loops.first(loops.size() - 1));
}

}  // namespace

Start Start::after(std::size_t bytes) const {
  return {ptr == 0 ? 0 : ptr + bytes, dev_handle, dev_handle == 0 ? 0 : offset + bytes};
}

std::size_t Array::bytes() const {
  std::size_t total = elemsize;
  for (const Axis& axis : axes) total *= axis.length;
  return total;
}

std::size_t Array::allocated_bytes() const { return std::max(allocsize, bytes()); }

bool Array::is_contiguous() const {
  std::size_t elements = 1;
  for (const Axis& axis : axes) {
    if (axis.length > 1 && axis.stride != elements) return false;
    elements *= axis.length;
  }
  return true;
}

bool Array::has_shape_of(const Array& other) const {
  return elemsize == other.elemsize && std::ranges::equal(axes, other.axes, {}, &Axis::length, &Axis::length);
}

bool Array::contains(const void* address) const {
  const auto wanted = reinterpret_cast<std::uintptr_t>(address);
  if (start.ptr == 0 || wanted < start.ptr || bytes() == 0) return false;
  std::size_t element = (wanted - start.ptr) / elemsize;
  for (std::size_t i = axes.size(); i-- > 0;) {
    if (axes[i].stride > 0)
      element -= std::min(element / axes[i].stride, axes[i].length - 1) * axes[i].stride;
  }
  return element == 0;
}

void Array::lay_out_at(Start place) {
  start = place;
  std::size_t elements = 1;
  for (Axis& axis : axes) {
    axis.stride = elements;
    elements *= axis.length;
  }
}

void Array::narrow(std::size_t axis, std::size_t first, std::size_t length) {
  start = start.after(first * axes[axis].stride * elemsize);
  axes[axis].length = length;
  allocsize = 0;
}

void Array::pick(std::size_t axis, std::size_t position) {
  narrow(axis, position, 1);
  axes.erase(axes.begin() + static_cast<std::ptrdiff_t>(axis));
}

void copy(const Array& from, unsigned from_node, const Array& to, unsigned to_node) {
  if (from.bytes() == 0) return;
  std::size_t run = from.elemsize;
  std::vector<Loop> loops;
  for (std::size_t i = 0; i < from.axes.size(); ++i) {
    const Loop loop{from.axes[i].length, from.axes[i].stride * from.elemsize,
                    to.axes[i].stride * to.elemsize};
    if (loop.count == 1) continue;
    if (loops.empty() && loop.from_stride == run && loop.to_stride == run) {
      run *= loop.count;
    } else {
      loops.push_back(loop);
    }
  }
  copy_runs(spot_of(from.start, from_node), spot_of(to.start, to_node), run, loops);
}

}  // namespace orrery::starpu
