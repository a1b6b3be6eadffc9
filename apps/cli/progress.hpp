#pragma once

#include <thread>

#include <orrery/runtime.hpp>

namespace orrery::cli {

/// While it lives, rank 0 shows on the terminal, if there is one, how far a long run has come.
/// It judges by its own share of the flops, and shows only the time if that is 0.
class Progress {
 public:
  Progress(const Runtime& runtime, double share);

 private:
  std::jthread thread_;
};

}  // namespace orrery::cli
