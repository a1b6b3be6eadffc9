#pragma once

#include <thread>

#include <orrery/runtime.hpp>

namespace orrery::cli {

/// While it lives, rank 0 shows on the terminal, if there is one, how far a long run has come.
/// It judges by its own share of the work.
class Progress {
 public:
  Progress(const Runtime& runtime, double flops_of_all_ranks);

 private:
  std::jthread thread_;
};

}  // namespace orrery::cli
