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
  std::uint64_t enqueue(const std::function<void()>& work);
  /// Makes later work on this stream wait for an operation of another.
  void wait_for(const CudaStream& other, std::uint64_t ticket);

  bool happened(std::uint64_t ticket);
  bool has_fault(std::uint64_t ticket) const { return faults_.contains(ticket); }
  std::exception_ptr take_fault(std::uint64_t ticket);

 private:
  cudaStream_t stream_ = nullptr;
  std::uint64_t happened_ = 0;
  /// The events of the operations after `happened_`. One that could not be recorded is null.
  std::deque<cudaEvent_t> pending_;
  std::vector<cudaEvent_t> spare_;
  std::map<std::uint64_t, std::exception_ptr> faults_;
};

}  // namespace orrery::devices
