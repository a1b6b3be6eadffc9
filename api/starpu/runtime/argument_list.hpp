#pragma once

#include <cstdarg>
#include <cstdint>
#include <type_traits>

namespace orrery::starpu {

/// The arguments of a variadic call, or Fortran's array of C pointers that stands for them. In such an array,
/// pointers, sizes and the API's constants stand for themselves, and any other number is given by its
/// address.
class ArgumentList {
 public:
  explicit ArgumentList(std::va_list list) { va_copy(list_, list); }
  explicit ArgumentList(void** array) : array_{array} {}
  ArgumentList(const ArgumentList&) = delete;
  ArgumentList& operator=(const ArgumentList&) = delete;
  ~ArgumentList() {
    if (array_ == nullptr) va_end(list_);
  }

  template <class T>
  T next() {
    if (array_ == nullptr) return va_arg(list_, T);
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<T>(*array_++);
    } else {
      return *static_cast<const T*>(*array_++);
    }
  }

  /// A size, or a constant of the API.
  template <class T>
  T next_literal() {
    return array_ == nullptr ? va_arg(list_, T) : static_cast<T>(reinterpret_cast<std::intptr_t>(*array_++));
  }

 private:
  std::va_list list_{};
  void** array_ = nullptr;
};

}  // namespace orrery::starpu
