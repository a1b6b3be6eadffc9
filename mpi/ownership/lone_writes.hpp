#pragma once

#include <orrery/task.hpp>

namespace orrery::mpi {

/// Warns of a forgotten owner: rank-local data that tasks have written on one rank only, and that a task then
/// reads on another. Data that they write on several ranks is taken for each rank's own.
class LoneWrites {
 public:
  LoneWrites(int rank, int ranks, bool is_quiet) : rank_{rank}, ranks_{ranks}, is_quiet_{is_quiet} {}

  /// Every rank calls it for the task, under the submission lock. `runner` is negative for every rank.
  void review(const detail::Task& task, int runner);

 private:
  void note_read(const detail::Task& task, core::Datum& datum, int runner);

  int rank_;
  int ranks_;
  bool is_quiet_;
};

}  // namespace orrery::mpi
