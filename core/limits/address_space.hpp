#pragma once

#include <cstddef>

namespace orrery::core {

/// Writable memory that takes only address space until it is touched. Null if there is no room.
void* map_untouched(std::size_t bytes);

/// Whether the process could map so many more bytes, within `ulimit -v` and its like.
bool has_address_space(std::size_t bytes);

}  // namespace orrery::core
