#pragma once

#include <functional>
#include <memory>
#include <typeindex>

struct CUstream_st;  // NOLINT(readability-identifier-naming): what a cudaStream_t points to.

namespace orrery {

/// What a codelet's CUDA kernel is given. The kernel only enqueues work on `stream()`; the right device is
/// already current.
class CudaContext {
 public:
  /// The stream of this task. Work on it starts once the operands are in place.
  virtual CUstream_st* stream() const = 0;
  /// Blocks until the stream is empty, and so the operands are in place. It is for a kernel that works
  /// outside the stream, and ends that work before it returns. The device starts nothing else meanwhile.
  virtual void synchronize() = 0;

  /// A device address that holds 0. If the enqueued work leaves anything else there, the task fails with that
  /// code. `explain` is then called with it, and may throw to give the cause.
  virtual int* status_word(std::function<void(int)> explain) = 0;
  /// The same, where the code alone explains the failure.
  int* status_word() { return status_word(nullptr); }

  /// This stream's own `T`, such as a library handle, which lives as long as the runtime. The first call
  /// builds `T{stream}` for every stream of the device.
  template <class T>
  T& per_stream() {
    const auto make = [](CUstream_st* stream) -> std::shared_ptr<void> {
      return std::make_shared<T>(stream);
    };
    return *static_cast<T*>(find_or_make(typeid(T), make));
  }

 protected:
  using Maker = std::shared_ptr<void> (*)(CUstream_st*);

  ~CudaContext() = default;
  virtual void* find_or_make(std::type_index type, Maker make) = 0;
};

}  // namespace orrery
