#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace orrery::starpu {

struct Axis {
  std::size_t length = 0;
  std::size_t stride = 1;  ///< In elements.
};

/// Where an array starts on its node: at `ptr`, or for OpenCL `offset` bytes into the buffer `dev_handle`.
/// All zero if it has no memory there.
struct Start {
  std::uintptr_t ptr = 0;
  std::uintptr_t dev_handle = 0;
  std::size_t offset = 0;

  static Start at(std::uintptr_t buffer) { return {buffer, buffer, 0}; }
  static Start at(const void* buffer) { return at(reinterpret_cast<std::uintptr_t>(buffer)); }
  template <class T = void>
  T* as() const {
    return reinterpret_cast<T*>(ptr);  // NOLINT(performance-no-int-to-ptr): StarPU's pointers are integers.
  }
  Start after(std::size_t bytes) const;
};

/// A strided array of any rank. Every built-in interface is a fixed number of these.
struct Array {
  Start start;
  std::size_t elemsize = 0;
  std::vector<Axis> axes;     ///< The fastest first.
  std::size_t allocsize = 0;  ///< What to allocate, if that is more than `bytes()`.

  /// Of the elements alone.
  std::size_t bytes() const;
  std::size_t allocated_bytes() const;
  bool is_contiguous() const;
  bool has_shape_of(const Array& other) const;
  bool contains(const void* address) const;

  /// Moves the description, not the elements, to `place`, and closes its gaps.
  void lay_out_at(Start place);
  /// Keeps `length` positions of an axis, from `first` on.
  void narrow(std::size_t axis, std::size_t first, std::size_t length);
  /// Keeps one position of an axis, and drops the axis.
  void pick(std::size_t axis, std::size_t position);
};

/// Copies the elements in as few pieces as the strides allow.
void copy(const Array& from, unsigned from_node, const Array& to, unsigned to_node);

}  // namespace orrery::starpu
