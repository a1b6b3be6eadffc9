#pragma once

#include "data/failures.hpp"
#include "ownership/distributor.hpp"
#include "progress/progress_engine.hpp"

namespace orrery::mpi {

/// The collective end of a wait. Returns the failure that all ranks are to report: the original one of the
/// lowest rank, or null. If the ranks have submitted different things, all throw a UsageError that says how.
core::FailurePtr agree_on_outcome(ProgressEngine& progress_engine, Rank rank,
                                  const Distributor::Period& period, const core::Failures::Report& report);

}  // namespace orrery::mpi
