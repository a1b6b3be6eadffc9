#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "runtime/base.hpp"

/// Defines `fstarpu_STRUCTURE_set_NAME`, which takes a value of the field's own type.
#define ORRERY_SETTER(structure, name, field)                                                        \
  void fstarpu_##structure##_set_##name(starpu_##structure* object, decltype(object->field) value) { \
    object->field = value;                                                                           \
  }

namespace orrery::starpu {

/// A constant of the API, which Fortran holds in a C pointer so that it fits in an argument list.
using Constant = std::intptr_t;

/// For `fstarpu_free`.
template <class T>
T* allocate_zeroed(std::size_t count = 1) {
  void* block =
      std::calloc(std::max<std::size_t>(count, 1), sizeof(T));  // NOLINT(bugprone-sizeof-expression)
  if (block == nullptr) fail("out of memory");
  return static_cast<T*>(block);
}

/// Fortran may pass a string in a temporary.
inline const char* kept_name(const char* name) {
  return guarded([&] { return lasting_name(name); });
}

}  // namespace orrery::starpu
