#pragma once

#include <cstdint>

#include "engine/failures.hpp"
#include "messenger.hpp"

namespace orrery::mpi {

/// The collective end of a wait. Returns the failure that all ranks are to report: the original one of the
/// lowest rank, or null. Throws UsageError on all ranks if their digests of the submitted tasks differ.
core::FailurePtr agree_on_outcome(Messenger& messenger, int rank, const core::Failures::Report& report,
                                  std::uint64_t digest);

}  // namespace orrery::mpi
