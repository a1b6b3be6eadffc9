#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include <orrery/opencl_context.hpp>

#include "opencl/calls.hpp"

namespace orrery::devices::opencl {

/// One device's buffers. Each is known by a range of host addresses that is reserved for it and cannot be
/// accessed, so that views can hold plain pointers. Any thread may call.
class Buffers {
 public:
  Buffers(cl_context context, cl_device_id device);

  /// A buffer with no addresses. Null, with the reason in `status`, if the device refuses.
  Owned<cl_mem> make(std::size_t bytes, cl_mem_flags flags, cl_int& status);
  /// Null when the device is full.
  std::byte* allocate(std::size_t bytes);
  void free(std::byte* block);
  /// For an address in a block, or just past it.
  std::optional<OpenClLocation> find(const void* address) const;
  /// A buffer of its own for part of a block, which lives as long as the block. Throws Error, as when the
  /// device does not allow the offset.
  cl_mem piece(const std::byte* block, std::size_t offset, std::size_t bytes);
  /// For blocking commands, from any thread.
  cl_command_queue queue() const { return queue_.get(); }

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(void* range) const;
  };
  struct Block {
    Owned<cl_mem> buffer;
    std::unique_ptr<void, Unmap> range;
    /// By offset and size.
    std::map<std::pair<std::size_t, std::size_t>, Owned<cl_mem>> pieces;
  };

  cl_context context_;
  /// Apart from the streams, so that a first write waits behind none of their copies.
  Owned<cl_command_queue> queue_;
  mutable std::mutex mutex_;
  std::map<const void*, Block> blocks_;
};

}  // namespace orrery::devices::opencl
