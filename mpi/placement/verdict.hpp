#pragma once

#include "data/failures.hpp"
#include "diagnosis/call_log.hpp"
#include "progress/progress_engine.hpp"

namespace orrery::mpi {

/// What one rank has done since the last wait.
struct Period {
  core::Failures::Report report;
  const CallLog& calls;
  /// In submitted nodes. A rank that skips too much shows in the sum of these.
  std::int64_t sends_less_receives;
};

/// The collective end of a wait. Returns the failure that all ranks are to report: the original one of the
/// lowest rank, or null. If the ranks have submitted different things, all throw a UsageError that says how.
core::FailurePtr agree_on_outcome(ProgressEngine& progress_engine, int rank, const Period& period);

}  // namespace orrery::mpi
