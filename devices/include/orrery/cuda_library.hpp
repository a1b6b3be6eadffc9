#pragma once

#include <orrery/export.hpp>

namespace orrery::detail {

/// The address of a function in `libNAME.so.VERSION`, which is loaded if need be, and stays loaded. So a
/// program that uses no GPU loads none of CUDA's libraries. Throws Error. Only a build with CUDA has it.
ORRERY_API void* cuda_symbol(const char* name, int version, const char* function);

}  // namespace orrery::detail

#define ORRERY_QUOTED(text) #text

/// Declares an object that stands in for a function of that library within the current namespace. The name
/// may be one of the macros by which CUDA's headers choose a function's version.
#define ORRERY_CUDA_FUNCTION(library, version, function)                           \
  inline constexpr auto function = [](auto... arguments) {                         \
    static const auto address = reinterpret_cast<decltype(&::function)>(           \
        ::orrery::detail::cuda_symbol(library, version, ORRERY_QUOTED(function))); \
    return address(arguments...);                                                  \
  }
