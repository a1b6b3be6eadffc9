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

/// A number of work-items in each of one to three dimensions.
struct OpenClRange {
  template <std::integral... Sizes>
    requires(sizeof...(Sizes) >= 1 && sizeof...(Sizes) <= 3)
  OpenClRange(Sizes... each) : sizes{static_cast<std::int64_t>(each)...}, dimensions{sizeof...(Sizes)} {}

  std::array<std::int64_t, 3> sizes;
  unsigned dimensions;
};

/// What an address in a view stands for.
struct OpenClLocation {
  _cl_mem* buffer = nullptr;
  std::size_t offset = 0;  ///< In bytes.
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

/// What a codelet's OpenCL kernel is given. The kernel only enqueues work, through `kernel` or on `queue()`.
/// The pointers in its views allow arithmetic, but the host cannot dereference them.
class OpenClContext {
 public:
  /// In order, and flushed when the codelet's kernel returns.
  virtual _cl_command_queue* queue() const = 0;
  /// Blocks until the queue is empty, and so the operands are in place. It is for a kernel that works outside
  /// the queue, and ends that work before it returns. The device starts nothing else meanwhile.
  virtual void synchronize() = 0;

  /// Builds `source` once for each device and set of options. Throws Error, with the build log, if it fails.
  OpenClKernel kernel(std::string_view source, std::string_view name, std::string_view options = "");

  /// For a pointer into an operand, or just past it. Null, and an empty operand, have a null buffer. Throws
  /// Error for any other address.
  virtual OpenClLocation locate(const void* pointer) const = 0;

  /// A device address that holds 0. If the enqueued work leaves anything else there, the task fails with that
  /// code. `explain` is then called with it, and may throw to give the cause.
  virtual int* status_word(std::function<void(int)> explain) = 0;
  int* status_word() { return status_word(nullptr); }

  /// This device's own `T`, such as a library's state. The first call builds it, and it lives as long as the
  /// runtime.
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

/// A kernel that is built for one device. Use it only within the call that was given its context.
class OpenClKernel {
 public:
  /// A pointer fills two parameters, `__global T* buffer, long offset`, with the offset in elements. Any
  /// other argument is copied into one. A range with no work-items does nothing. Throws Error.
  template <class... Arguments>
  void launch(const OpenClRange& global, const Arguments&... arguments) const {
    context_->enqueue(*built_, global, nullptr, {detail::OpenClArgument(arguments)...});
  }
  /// Likewise, in work-groups of the size `local`, which must divide `global`.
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
