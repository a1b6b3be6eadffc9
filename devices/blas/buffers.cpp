#include "blas/buffers.hpp"

#include <algorithm>
#include <cstdint>

#include "address_space.hpp"

namespace orrery::devices {
namespace {

/// The `position` that OpenBLAS gives for a thread of its own.
constexpr int pool_thread_position = 2;

}  // namespace

void* BlasBuffers::take(int position) {
  const std::thread::id me = std::this_thread::get_id();
  const bool is_kept = position == pool_thread_position;
  const auto will_come_free = [](const Buffer& other) {
    return other.user != std::thread::id{} && !other.is_kept;
  };
  for (std::unique_lock lock{mutex_};; freed_.wait(lock)) {
    // A thread that a call in progress depends on must not wait for that call's buffer.
    const bool may_wait =
        !is_kept && std::ranges::any_of(buffers_, will_come_free) &&
        std::ranges::none_of(buffers_, [&](const Buffer& mine) { return mine.user == me && !mine.is_kept; });
    // A buffer that only adds speed leaves some room for data, MPI and the heap.
    if (Buffer* buffer = find_or_map(may_wait ? 2 * blas_buffer_bytes : 0)) {
      buffer->user = me;
      buffer->is_kept = is_kept;
      return buffer->address;
    }
    if (!may_wait) return nullptr;
  }
}

BlasBuffers::Buffer* BlasBuffers::find_or_map(std::size_t spare_bytes) {
  const auto unused = std::ranges::find(buffers_, std::thread::id{}, &Buffer::user);
  if (unused != buffers_.end()) return &*unused;
  if (!core::has_address_space(blas_buffer_bytes + spare_bytes)) return nullptr;
  void* address =
      buffers_.size() < most_borrowed ? allocator_.allocate(0) : core::map_untouched(buffer_bytes());
  return address != nullptr ? &buffers_.emplace_back(Buffer{address}) : nullptr;
}

/// OpenBLAS does not tell the size, which is an option of its build. But buffers that are in use together do
/// not overlap, so none is larger than the least distance between two.
std::size_t BlasBuffers::buffer_bytes() const {
  std::vector<std::uintptr_t> starts;
  starts.reserve(buffers_.size());
  for (const Buffer& buffer : buffers_) starts.push_back(reinterpret_cast<std::uintptr_t>(buffer.address));
  std::ranges::sort(starts);
  std::size_t least = SIZE_MAX;
  for (std::size_t at = 1; at < starts.size(); ++at) least = std::min(least, starts[at] - starts[at - 1]);
  return least;
}

bool BlasBuffers::reserve() {
  const std::scoped_lock lock{mutex_};
  const auto is_for_calls = [](const Buffer& buffer) { return !buffer.is_kept; };
  return std::ranges::any_of(buffers_, is_for_calls) || find_or_map(0) != nullptr;
}

void BlasBuffers::give_back(void* address) {
  const std::scoped_lock lock{mutex_};
  const auto buffer = std::ranges::find(buffers_, address, &Buffer::address);
  // One that is unknown was taken before this class stood in.
  if (buffer == buffers_.end()) return allocator_.free(address);
  *buffer = {address};
  freed_.notify_all();
}

}  // namespace orrery::devices
