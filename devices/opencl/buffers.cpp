#include "opencl/buffers.hpp"

#include <sys/mman.h>

#include <cstdint>
#include <utility>

namespace orrery::devices::opencl {

void Buffers::Unmap::operator()(void* range) const { munmap(range, bytes); }

Buffers::Buffers(cl_context context, cl_device_id device)
    : context_{context}, queue_{create("clCreateCommandQueue", clCreateCommandQueue, context, device, 0)} {}

Owned<cl_mem> Buffers::make(std::size_t bytes, cl_mem_flags flags, cl_int& status) {
  Owned<cl_mem> buffer{clCreateBuffer(context_, flags, bytes, nullptr, &status)};
  if (!buffer) return nullptr;
  // Implementations allocate on first use. A refusal now leads to eviction; later it would lose data.
  const std::byte first{};
  status = clEnqueueWriteBuffer(queue_.get(), buffer.get(), CL_TRUE, 0, 1, &first, 0, nullptr, nullptr);
  if (status == CL_SUCCESS) status = clFinish(queue_.get());
  return status == CL_SUCCESS ? std::move(buffer) : nullptr;
}

std::byte* Buffers::allocate(std::size_t bytes) {
  cl_int status = CL_SUCCESS;
  Owned<cl_mem> buffer = make(bytes, CL_MEM_READ_WRITE, status);
  if (!buffer) return nullptr;

  // One byte more, so that the end of a block is never the start of another.
  const std::size_t reserved = bytes + 1;
  void* range = mmap(nullptr, reserved, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (range == MAP_FAILED) return nullptr;
  Block block{std::move(buffer), {range, Unmap{reserved}}, {}};
  const std::scoped_lock lock{mutex_};
  blocks_.emplace(range, std::move(block));
  return static_cast<std::byte*>(range);
}

void Buffers::free(std::byte* block) {
  const std::scoped_lock lock{mutex_};
  blocks_.erase(block);
}

std::optional<OpenClLocation> Buffers::find(const void* address) const {
  const std::scoped_lock lock{mutex_};
  const auto next = blocks_.upper_bound(address);
  if (next == blocks_.begin()) return std::nullopt;
  const auto& [start, block] = *std::prev(next);
  const std::size_t offset =
      reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(start);
  if (offset >= block.range.get_deleter().bytes) return std::nullopt;
  return OpenClLocation{block.buffer.get(), offset};
}

cl_mem Buffers::piece(const std::byte* block, std::size_t offset, std::size_t bytes) {
  const std::scoped_lock lock{mutex_};
  Block& whole = blocks_.at(block);
  if (offset == 0 && bytes + 1 == whole.range.get_deleter().bytes) return whole.buffer.get();
  Owned<cl_mem>& piece = whole.pieces[{offset, bytes}];
  if (!piece) {
    const cl_buffer_region region{offset, bytes};
    piece = create("clCreateSubBuffer", clCreateSubBuffer, whole.buffer.get(), CL_MEM_READ_WRITE,
                   CL_BUFFER_CREATE_TYPE_REGION, &region);
  }
  return piece.get();
}

}  // namespace orrery::devices::opencl
