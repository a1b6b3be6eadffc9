#include "address_space.hpp"

#include <malloc.h>
#include <sys/mman.h>

namespace orrery::core {

void* map_untouched(std::size_t bytes) {
  void* range =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return range != MAP_FAILED ? range : nullptr;
}

bool has_address_space(std::size_t bytes) {
  void* range = map_untouched(bytes);
  return range != nullptr && munmap(range, bytes) == 0;
}

void share_heaps_if_cramped(std::size_t threads) {
  constexpr std::size_t heap_bytes = 64 << 20;
  if (!has_address_space(8 * heap_bytes * threads)) mallopt(M_ARENA_MAX, 1);  // NOLINT(concurrency-mt-unsafe)
}

}  // namespace orrery::core
