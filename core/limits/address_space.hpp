#pragma once

#include <cstddef>

namespace orrery::core {

/// Writable memory that takes only address space until it is touched. Null if there is no room.
void* map_untouched(std::size_t bytes);

/// Whether the process could map so many more bytes, within `ulimit -v` and its like.
bool has_address_space(std::size_t bytes);

/// glibc reserves 64 MiB of address space for each thread's heap. If so many threads would take over an
/// eighth of what is left, this makes all new threads share the heaps that exist.
void share_heaps_if_cramped(std::size_t threads);

}  // namespace orrery::core
