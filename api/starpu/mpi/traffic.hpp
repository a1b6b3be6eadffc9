#pragma once

#include <cstdint>
#include <vector>

#include "progress/progress_engine.hpp"

namespace orrery::starpu {

/// Counts the bytes that this rank sends to each peer, while it is switched on.
class Traffic {
 public:
  /// `STARPU_MPI_STATS` or `STARPU_COMM_STATS` switches it on.
  Traffic(const mpi::ProgressEngine& progress_engine, int peers);

  void set_counting(bool is_counting);
  const std::vector<std::uint64_t>& bytes();
  void print_if_asked(int me);

 private:
  const mpi::ProgressEngine& progress_engine_;
  bool is_asked_for_;
  bool is_counting_;
  std::vector<std::uint64_t> counted_;
  /// The progress engine's totals at the last look.
  std::vector<std::uint64_t> seen_;
};

}  // namespace orrery::starpu
