#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "transport/wire.hpp"

namespace orrery::mpi {

/// One rank's answer when a stall is suspected.
struct Status {
  enum Flag : std::uint32_t {
    active = 1,    ///< A kernel, a copy or a disk is at work.
    moving = 2,    ///< A payload is on its way.
    blocked = 4,   ///< It is waiting, and nothing on this rank can end that.
    meeting = 8,   ///< It is in a collective.
    leaving = 16,  ///< That collective is the last.
    told = 32,     ///< This stall has been reported.
    waiting = 64,  ///< The program waits in Orrery.
  };
  struct Figures {
    std::uint64_t progress = 0;
    std::int64_t posted_less_arrived = 0;
    std::int64_t still_milliseconds = 0;
    std::int32_t awaited_rank = -1;
    std::uint32_t flags = 0;
  };

  bool is(Flag flag) const { return (figures.flags & flag) != 0; }

  Figures figures;
  /// The rank's oldest node, if it has one; the cause says in words what the rank does.
  Failure explanation;
};

/// By rank; nothing for one that has not answered.
using Statuses = std::span<const std::optional<Status>>;

/// For how long no rank that answered has done anything, or nothing if there is no stall.
std::optional<double> stalled_seconds(Statuses ranks);
/// Whether all that wait do so only for the others to end their runtimes too.
bool wait_only_to_leave(Statuses ranks);
/// If every rank is blocked with nothing in flight, the sum of their progress. Two equal sums in a row prove
/// a deadlock.
std::optional<std::uint64_t> frozen_progress(Statuses ranks);
/// Who waits for whom, as the failure of the first node in that chain.
Failure chain_of_waits(Statuses ranks);

}  // namespace orrery::mpi
