#pragma once

#include <cstdio>
#include <cstdlib>

namespace orrery::core {

/// Set by the CMake option ORRERY_ASSERTIONS, which the sanitizer presets turn on.
#ifdef ORRERY_ASSERTIONS
inline constexpr bool checks_invariants = true;
#else
inline constexpr bool checks_invariants = false;
#endif

[[noreturn]] inline void fail_assertion(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "orrery: internal error at %s:%d: %s does not hold\n", file, line, condition);
  std::abort();
}

}  // namespace orrery::core

/// Checks an invariant of Orrery's own, never a program's input. Every build compiles the condition, but only
/// a build with assertions evaluates it.
#define ORRERY_ASSERT(...)                             \
  (!::orrery::core::checks_invariants || (__VA_ARGS__) \
       ? void()                                        \
       : ::orrery::core::fail_assertion(#__VA_ARGS__, __FILE__, __LINE__))
