#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string_view>
#include <type_traits>
#include <typeindex>

// NOLINTBEGIN(readability-identifier-naming): what OpenCL's handles point to.
struct _cl_command_queue;
struct _cl_mem;
// NOLINTEND(readability-identifier-naming)

namespace orrery {

class OpenClKernel;

/// The number of work-items in each of one to three dimensions, written as `{n}` or `{rows, cols}`.
struct OpenClRange {
  template <std::integral... Sizes>
    requires(sizeof...(Sizes) >= 1 && sizeof...(Sizes) <= 3)
  OpenClRange(Sizes... each) : sizes{static_cast<std::int64_t>(each)...}, dimensions{sizeof...(Sizes)} {}

  /// The size in each dimension. Only the first `dimensions` entries are used.
  std::array<std::int64_t, 3> sizes;
  unsigned dimensions;
};

/// The position in an OpenCL buffer that a pointer in a view stands for; see `OpenClContext::locate`.
struct OpenClLocation {
  /// The `cl_mem`, which belongs to the runtime.
  _cl_mem* buffer = nullptr;
  /// The distance from the start of the buffer, in bytes.
  std::size_t offset = 0;
};

namespace detail {

struct BuiltKernel;

struct OpenClArgument {
  template <class Value>
  OpenClArgument(const Value& value) : address{&value}, bytes{sizeof value} {
    static_assert(std::is_trivially_copyable_v<Value>, "an OpenCL kernel's argument is copied byte by byte");
  }
  template <class T>
  OpenClArgument(T* pointer) : address{pointer}, bytes{sizeof(T)}, is_pointer{true} {}
  OpenClArgument(std::nullptr_t /*none*/) : is_pointer{true} {}

  const void* address = nullptr;
  /// Of the value, or of one element that the pointer points to.
  std::size_t bytes = 1;
  bool is_pointer = false;
};

}  // namespace detail

/// Gives a codelet's `opencl` function access to its device. That function runs on the host, and only
/// enqueues work, through `kernel` or on `queue()`. Use the context only during that call, and on its thread.
///
/// The pointers in the function's views stand for positions in OpenCL buffers. You may do arithmetic on them,
/// but the host cannot dereference them.
class OpenClContext {
 public:
  /// Returns the task's in-order `cl_command_queue`. The runtime flushes it when the `opencl` function
  /// returns.
  virtual _cl_command_queue* queue() const = 0;
  /// Blocks until the queue is empty, so that the operands are in place. Call it before you use the operands
  /// on other queues. The work on those queues must end before the `opencl` function returns, and the device
  /// starts no other task meanwhile.
  /// @throws Error If OpenCL reports an error.
  virtual void synchronize() = 0;

  /// Returns a kernel that is built from source. Each source is built only once for each device and set of
  /// options.
  /// @param source The OpenCL C source of the program.
  /// @param name The name of a `__kernel` function in the source.
  /// @param options The options for `clBuildProgram`.
  /// @throws Error If the source does not build, in which case the message has the build log, or if it has no
  ///   kernel of that name.
  OpenClKernel kernel(std::string_view source, std::string_view name, std::string_view options = "");

  /// Returns the buffer and the offset that a pointer stands for, so that you can pass them to a library.
  /// @param pointer A pointer into an operand, or just past its end. For null, and for the pointer of an
  ///   empty operand, the result has a null buffer.
  /// @throws Error If the pointer is not into any data on this device.
  virtual OpenClLocation locate(const void* pointer) const = 0;

  /// Returns the task's status word, through which device code can report a failure. It is an `int` on the
  /// device that starts as 0. If it is not 0 when the enqueued work ends, the task fails with that value as
  /// its code. Further calls in one task return the same word, and replace `explain`.
  /// @param explain If not null, it is called on the host with the nonzero value. It may throw an exception,
  ///   which then becomes the task's failure. Throw a `KernelError` to keep the code.
  virtual int* status_word(std::function<void(int)> explain) = 0;
  /// Returns the task's status word, with no function to explain a failure.
  int* status_word() { return status_word(nullptr); }

  /// Returns an object that belongs to this device, such as the state of a library. There is one for each
  /// type `T`. The first call default-constructs it, and it lives as long as the runtime.
  template <class T>
  T& per_device() {
    std::shared_ptr<void>& object = slot_for(typeid(T));
    if (!object) object = std::make_shared<T>();
    return *static_cast<T*>(object.get());
  }

 protected:
  friend OpenClKernel;
  using Arguments = std::initializer_list<detail::OpenClArgument>;

  ~OpenClContext() = default;
  virtual const detail::BuiltKernel& build(std::string_view source, std::string_view name,
                                           std::string_view options) = 0;
  virtual void enqueue(const detail::BuiltKernel& built, const OpenClRange& global, const OpenClRange* local,
                       Arguments arguments) = 0;
  virtual std::shared_ptr<void>& slot_for(std::type_index type) = 0;
};

/// A kernel that has been built for one device, as `OpenClContext::kernel` returns it. Use it only during the
/// call of the `opencl` function that received the context.
class OpenClKernel {
 public:
  /// Enqueues the kernel on the task's queue, with a work-group size that OpenCL chooses.
  /// @param global The number of work-items. If it is 0 in any dimension, the call does nothing.
  /// @param arguments The kernel's arguments. A pointer into an operand, or `nullptr`, fills two parameters,
  ///   `__global T* buffer, long offset`, with the offset in elements. Any other argument must be trivially
  ///   copyable, and fills one parameter of the same size.
  /// @throws Error If a size is negative, the arguments do not match the kernel's parameters, or OpenCL
  ///   refuses the launch.
  template <class... Arguments>
  void launch(const OpenClRange& global, const Arguments&... arguments) const {
    context_->enqueue(*built_, global, nullptr, {detail::OpenClArgument(arguments)...});
  }
  /// Enqueues the kernel as the other overload does, but in work-groups of the size `local`.
  /// @pre `local` has as many dimensions as `global`, and divides it in each of them.
  template <class... Arguments>
  void launch(const OpenClRange& global, const OpenClRange& local, const Arguments&... arguments) const {
    context_->enqueue(*built_, global, &local, {detail::OpenClArgument(arguments)...});
  }

 private:
  friend OpenClContext;
  OpenClKernel(OpenClContext& context, const detail::BuiltKernel& built)
      : context_{&context}, built_{&built} {}

  OpenClContext* context_;
  const detail::BuiltKernel* built_;
};

inline OpenClKernel OpenClContext::kernel(std::string_view source, std::string_view name,
                                          std::string_view options) {
  return {*this, build(source, name, options)};
}

}  // namespace orrery
