#pragma once

#include <cstdint>

#include "runtime/base.hpp"

/// Defines `fstarpu_STRUCTURE_set_NAME`, which takes a value of the field's own type.
#define ORRERY_SETTER(structure, name, field)                                                        \
  void fstarpu_##structure##_set_##name(starpu_##structure* object, decltype(object->field) value) { \
    object->field = value;                                                                           \
  }

namespace orrery::starpu {

/// A constant of the API, which Fortran holds in a C pointer so that it fits in an argument list.
using Constant = std::intptr_t;

/// Fortran may pass a string in a temporary.
inline const char* kept_name(const char* name) {
  return guarded([&] { return lasting_name(name); });
}

}  // namespace orrery::starpu
