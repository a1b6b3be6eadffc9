#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <vector>

#include "cuda/runtime.hpp"

namespace orrery::devices {

/// Throws Error, naming the call, unless it succeeded.
void check(cudaError_t result, const char* call);

/// Makes a device current, and restores the one before. It is for the thread that drives the device.
class OnDevice {
 public:
  explicit OnDevice(int ordinal);
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice();

 private:
  int ordinal_;
  int previous_ = 0;
};

/// Runs the action with the device current, for any thread, and leaves that thread's own device alone. The
/// action may run on another thread, while the caller waits.
void with_device(int ordinal, const std::function<void()>& action);

/// A CUDA stream whose operations are numbered by ticket. Its device must be current for every call.
class CudaStream {
 public:
  CudaStream();
  CudaStream(const CudaStream&) = delete;
  CudaStream& operator=(const CudaStream&) = delete;
  ~CudaStream();

  cudaStream_t get() const { return stream_; }

  /// Makes one operation of all that `work` enqueues. If `work` throws, that is the operation's fault.
  std::uint64_t enqueue(const auto& work) {
    ++newest_;
    try {
      work();
    } catch (...) {
      faults_.emplace(newest_, std::current_exception());
    }
    return newest_;
  }
  /// Records an event for the operations that have none.
  void mark();
  bool is_marked(std::uint64_t ticket) const {
    return ticket <= (marks_.empty() ? happened_ : marks_.back().ticket);
  }
  /// Makes later work on this stream wait for an operation of another.
  void wait_for(CudaStream& other, std::uint64_t ticket);

  /// The operation must be marked.
  bool happened(std::uint64_t ticket);
  bool has_fault(std::uint64_t ticket) const { return faults_.contains(ticket); }
  std::exception_ptr take_fault(std::uint64_t ticket);

 private:
  /// The event after the operations up to a ticket. It is null if it could not be made.
  struct Mark {
    std::uint64_t ticket;
    cudaEvent_t event;
  };

  /// Gives the fault to the operations after `first`, up to `last`.
  void fail(std::uint64_t first, std::uint64_t last, const std::exception_ptr& fault);

  cudaStream_t stream_ = nullptr;
  std::uint64_t newest_ = 0;
  std::uint64_t happened_ = 0;
  /// Those after `happened_`.
  std::deque<Mark> marks_;
  std::vector<cudaEvent_t> spare_;
  std::map<std::uint64_t, std::exception_ptr> faults_;
};

}  // namespace orrery::devices
