#pragma once

#include <starpu.h>

#include <span>
#include <string>

#include "interfaces/array.hpp"

/// The operations of an interface, on the list of its arrays.
namespace orrery::starpu::array_list {

using List = std::span<const Array>;

std::size_t bytes(List arrays);
std::size_t allocated_bytes(List arrays);
/// Depends on lengths and element sizes, not on strides.
std::uint32_t footprint(List arrays);
bool same_shape(List a, List b);
bool same_allocation(List a, List b);
/// As in "3x4x8": the lengths of the first array, then its element size.
std::string shape_text(List arrays);

/// All or none. Returns the size, or -ENOMEM.
starpu_ssize_t allocate(std::span<Array> arrays, unsigned node);
void release(std::span<Array> arrays, unsigned node);

int copy(List from, unsigned from_node, List to, unsigned to_node);
/// The packed form is the elements of each array in turn, with no gap. A null `buffer` asks for the size
/// alone.
int pack(List arrays, unsigned node, void** buffer, starpu_ssize_t* count);
void peek(List arrays, unsigned node, const void* buffer, std::size_t count);

}  // namespace orrery::starpu::array_list
