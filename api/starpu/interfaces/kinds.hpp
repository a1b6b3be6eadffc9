#pragma once

#include <cstddef>

struct starpu_data_interface_ops;

namespace orrery::starpu {

/// The address of the data, if it is of a built-in kind and lies in one piece, exactly as
/// `allocate_data_on_node` would lay it out. Otherwise null.
std::byte* contiguous_start(const starpu_data_interface_ops& ops, const void* interface);

}  // namespace orrery::starpu
