#pragma once

// The calls that move or free distributed data. Every rank makes them in one order. They wait only for room
// in the window, and throw UsageError.

#include "flow/task_flow.hpp"

namespace orrery::api {

/// `rank` may be `every_rank`.
void fetch(TaskFlow& flow, Datum* datum, mpi::Rank rank, std::source_location site);
void drop_copies(TaskFlow& flow, Datum* datum, std::source_location site);
/// Throws UsageError if `migrate` would refuse the data.
void check_may_migrate(const Datum& datum);
void migrate(TaskFlow& flow, Datum* datum, mpi::Rank owner, std::source_location site);
void discard(TaskFlow& flow, Datum* datum, std::source_location site,
             const TaskFlow::Observer& observer = {});
/// The ranks that have the data are about to overwrite it by themselves.
void announce_overwrite(TaskFlow& flow, Datum* datum, std::source_location site);

/// Throws UsageError unless this rank may make the access without the others.
void check_alone(TaskFlow& flow, Access access, std::source_location site);

}  // namespace orrery::api
