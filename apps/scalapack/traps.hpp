#pragma once

#include <cfenv>

namespace orrery::scalapack {

/// Turns off the floating-point traps of a program built with -ffpe-trap, also for the threads that start
/// meanwhile. Afterwards the program has its own traps and flags again.
class WithoutTraps {
 public:
  WithoutTraps() { std::feholdexcept(&programs_); }
  WithoutTraps(const WithoutTraps&) = delete;
  WithoutTraps& operator=(const WithoutTraps&) = delete;
  ~WithoutTraps() { std::fesetenv(&programs_); }

 private:
  std::fenv_t programs_{};
};

}  // namespace orrery::scalapack
