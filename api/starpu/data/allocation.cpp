// Allocation on behalf of the program and of its interfaces.

#include <starpu.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <cstdlib>
#include <mutex>
#include <unordered_set>

#include "data/arena.hpp"
#include "data/nodes.hpp"
#include "devices/accelerator.hpp"
#include "runtime/instance.hpp"

namespace orrery::starpu {
namespace {

constexpr std::size_t page = 4096;
constexpr int usual_flags = STARPU_MALLOC_PINNED | STARPU_MALLOC_COUNT;

std::atomic<std::size_t> least_alignment{64};
std::atomic<starpu_malloc_hook> allocate_hook{nullptr};
std::atomic<starpu_free_hook> free_hook{nullptr};
/// Each is the node's default flags, exclusive-or the usual ones, so that zero is the usual.
std::array<std::atomic<int>, STARPU_MAXNODES> changed_flags{};

/// The blocks that were pinned through this file, since most requests to pin are declined.
struct Pinned {
  std::mutex mutex;
  std::unordered_set<void*> blocks;
};

void* allocate_on_host(std::size_t bytes, int flags) {
  void* block = nullptr;
  if (const starpu_malloc_hook hook = allocate_hook)
    return hook(STARPU_MAIN_RAM, &block, bytes, flags) == 0 ? block : nullptr;
  // A page cannot be pinned twice, so pinned blocks share none.
  const bool pins = (flags & STARPU_MALLOC_PINNED) != 0 && bytes >= page && accelerator_count() != 0;
  const std::size_t unit = std::max<std::size_t>(least_alignment, pins ? page : 0);
  if (bytes > SIZE_MAX - unit) return nullptr;
  block = std::aligned_alloc(unit, (std::max<std::size_t>(bytes, 1) + unit - 1) / unit * unit);
  if (block != nullptr && pins) starpu_memory_pin(block, bytes);
  return block;
}

void free_on_host(void* block, std::size_t bytes, int flags) {
  if (const starpu_free_hook hook = free_hook)
    return static_cast<void>(hook(STARPU_MAIN_RAM, block, bytes, flags));
  starpu_memory_unpin(block, bytes);
  std::free(block);
}

/// 0 if there is no room.
std::uintptr_t allocate(unsigned node, std::size_t bytes, int flags) {
  const bool counts = (flags & STARPU_MALLOC_COUNT) != 0;
  if (counts && starpu_memory_allocate(node, bytes, flags) != 0) return 0;
  std::uintptr_t block = 0;
  if (node == STARPU_MAIN_RAM) {
    block = reinterpret_cast<std::uintptr_t>(allocate_on_host(bytes, flags));
  } else if (const Disk* disk = disk_of(node)) {
    block = reinterpret_cast<std::uintptr_t>(disk->ops->alloc(disk->base, bytes));
  } else {
    block = accelerator_at(node).allocate(std::max<std::size_t>(bytes, 1));
  }
  if (counts && block == 0) starpu_memory_deallocate(node, bytes);
  return block;
}

void deallocate(unsigned node, std::uintptr_t block, std::size_t bytes, int flags) {
  if (block == 0) return;
  if (node == STARPU_MAIN_RAM) {
    free_on_host(pointer(block), bytes, flags);
  } else if (const Disk* disk = disk_of(node)) {
    disk->ops->free(disk->base, pointer(block), bytes);
  } else {
    accelerator_at(node).free(block);
  }
  if ((flags & STARPU_MALLOC_COUNT) != 0) starpu_memory_deallocate(node, bytes);
}

int default_flags(unsigned node) {
  return guarded([&] {
    if (node != STARPU_MAIN_RAM) check_node(node);
    return changed_flags.at(node) ^ usual_flags;
  });
}

}  // namespace
}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_malloc(void** block, size_t bytes) {
  return starpu_malloc_flags(block, bytes, STARPU_MALLOC_PINNED);
}

int starpu_malloc_flags(void** block, size_t bytes, int flags) {
  if ((flags & STARPU_MALLOC_NORECLAIM) != 0) flags |= STARPU_MEMORY_OVERFLOW;
  *block = pointer(guarded([&] { return allocate(STARPU_MAIN_RAM, bytes, flags); }));
  return *block != nullptr ? 0 : -ENOMEM;
}

int starpu_free(void* block) { return starpu_free_noflag(block, 0); }

int starpu_free_noflag(void* block, size_t bytes) {
  return starpu_free_flags(block, bytes, STARPU_MALLOC_PINNED);
}

int starpu_free_flags(void* block, size_t bytes, int flags) {
  guarded([&] { deallocate(STARPU_MAIN_RAM, reinterpret_cast<std::uintptr_t>(block), bytes, flags); });
  return 0;
}

void starpu_malloc_set_align(size_t alignment) {
  if (!std::has_single_bit(alignment)) fail("starpu_malloc_set_align needs a power of two");
  if (alignment > least_alignment) least_alignment = alignment;
}

void starpu_malloc_set_hooks(starpu_malloc_hook allocate, starpu_free_hook release) {
  allocate_hook = allocate;
  free_hook = release;
}

// Memory that cannot be pinned is staged through a pinned pool instead, so neither call fails.

int starpu_memory_pin(void* block, size_t bytes) {
  // This also serves the handles that lie within the block. It is declined where it is not worth it.
  const auto pin = [&] {
    return session().memories().host_memory.pin(static_cast<std::byte*>(block), bytes);
  };
  if (running() == nullptr || !guarded(pin)) return 0;
  const std::scoped_lock lock{lasting<Pinned>().mutex};
  lasting<Pinned>().blocks.insert(block);
  return 0;
}

int starpu_memory_unpin(void* block, size_t /*bytes*/) {
  std::unique_lock lock{lasting<Pinned>().mutex};
  if (lasting<Pinned>().blocks.erase(block) == 0) return 0;
  lock.unlock();
  // Shutdown unpins all.
  if (running() != nullptr)
    guarded([&] { session().memories().host_memory.unpin(static_cast<std::byte*>(block)); });
  return 0;
}

uintptr_t starpu_malloc_on_node(unsigned node, size_t bytes) {
  return starpu_malloc_on_node_flags(node, bytes, default_flags(node));
}

uintptr_t starpu_malloc_on_node_flags(unsigned node, size_t bytes, int flags) {
  return guarded([&] {
    if (Arena* arena = Arena::current()) return arena->take(bytes);
    if (node != STARPU_MAIN_RAM) check_node(node);
    // An interface's home cannot be spilled, so to refuse it would only fail its task.
    return allocate(node, bytes,
                    node == STARPU_MAIN_RAM ? flags | static_cast<int>(STARPU_MEMORY_OVERFLOW) : flags);
  });
}

void starpu_free_on_node(unsigned node, uintptr_t block, size_t bytes) {
  starpu_free_on_node_flags(node, block, bytes, default_flags(node));
}

void starpu_free_on_node_flags(unsigned node, uintptr_t block, size_t bytes, int flags) {
  if (Arena::current() == nullptr) guarded([&] { deallocate(node, block, bytes, flags); });
}

void starpu_malloc_on_node_set_default_flags(unsigned node, int flags) {
  guarded([&] {
    check_node(node);
    changed_flags.at(node) = flags ^ usual_flags;
  });
}
