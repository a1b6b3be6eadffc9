#include "interfaces/array_list.hpp"

#include <algorithm>
#include <cerrno>

#include "runtime/base.hpp"

namespace orrery::starpu::array_list {
namespace {

std::size_t sum(List arrays, std::size_t (Array::*size)() const) {
  std::size_t total = 0;
  for (const Array& array : arrays) total += (array.*size)();
  return total;
}

std::vector<Array> packed_at(List arrays, Start place) {
  std::vector<Array> packed(arrays.begin(), arrays.end());
  for (Array& array : packed) {
    array.lay_out_at(place);
    place = place.after(array.bytes());
  }
  return packed;
}

}  // namespace

std::size_t bytes(List arrays) { return sum(arrays, &Array::bytes); }
std::size_t allocated_bytes(List arrays) { return sum(arrays, &Array::allocated_bytes); }

std::uint32_t footprint(List arrays) {
  std::uint32_t hash = 0;
  for (const Array& array : arrays) {
    hash = starpu_hash_crc32c_be(static_cast<std::uint32_t>(array.elemsize), hash);
    for (const Axis& axis : array.axes)
      hash = starpu_hash_crc32c_be(static_cast<std::uint32_t>(axis.length), hash);
  }
  return hash;
}

bool same_shape(List a, List b) { return std::ranges::equal(a, b, &Array::has_shape_of); }

bool same_allocation(List a, List b) {
  return std::ranges::equal(a, b, {}, &Array::allocated_bytes, &Array::allocated_bytes);
}

std::string shape_text(List arrays) {
  if (arrays.empty()) return "";
  std::string text;
  for (const Axis& axis : arrays[0].axes) text += std::to_string(axis.length) + 'x';
  return text + std::to_string(arrays[0].elemsize);
}

starpu_ssize_t allocate(std::span<Array> arrays, unsigned node) {
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const std::size_t size = arrays[i].allocated_bytes();
    const std::uintptr_t buffer = size == 0 ? 0 : starpu_malloc_on_node(node, size);
    if (size != 0 && buffer == 0) {
      release(arrays.first(i), node);
      return -ENOMEM;
    }
    arrays[i].lay_out_at(Start::at(buffer));
  }
  return static_cast<starpu_ssize_t>(allocated_bytes(arrays));
}

void release(std::span<Array> arrays, unsigned node) {
  for (Array& array : arrays) {
    if (array.start.dev_handle != 0)
      starpu_free_on_node(node, array.start.dev_handle, array.allocated_bytes());
    array.start = {};
  }
}

int copy(List from, unsigned from_node, List to, unsigned to_node) {
  for (std::size_t i = 0; i < from.size(); ++i) {
    if (from[i].axes.size() != to[i].axes.size() || from[i].bytes() > to[i].allocated_bytes()) {
      fail("data of shape " + shape_text(from) + " cannot be copied to data of shape " + shape_text(to));
    }
    starpu::copy(from[i], from_node, to[i], to_node);
  }
  return 0;
}

int pack(List arrays, unsigned node, void** buffer, starpu_ssize_t* count) {
  const std::size_t size = bytes(arrays);
  *count = static_cast<starpu_ssize_t>(size);
  if (buffer == nullptr) return 0;
  const Start place = Start::at(size == 0 ? 0 : starpu_malloc_on_node_flags(node, size, 0));
  *buffer = place.as();
  if (size != 0 && place.ptr == 0) return -ENOMEM;
  return copy(arrays, node, packed_at(arrays, place), node);
}

void peek(List arrays, unsigned node, const void* buffer, std::size_t count) {
  if (count != bytes(arrays)) {
    fail(std::to_string(count) + " bytes cannot be unpacked into data of " + std::to_string(bytes(arrays)));
  }
  copy(packed_at(arrays, Start::at(buffer)), node, arrays, node);
}

}  // namespace orrery::starpu::array_list
