#include "diagnosis/diagnosis.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

namespace orrery::mpi {
namespace {

constexpr std::size_t most_ranks_told = 8;

int first_that_is_not(Statuses ranks, Status::Flag flag) {
  const auto found =
      std::ranges::find_if(ranks, [&](const auto& status) { return !status || !status->is(flag); });
  return found != ranks.end() ? static_cast<int>(found - ranks.begin()) : -1;
}

int awaited_by(Statuses ranks, const Status& status) {
  return status.is(Status::meeting) ? first_that_is_not(ranks, Status::meeting) : status.figures.awaited_rank;
}

}  // namespace

std::optional<double> stalled_seconds(Statuses ranks) {
  const bool all_answered = std::ranges::all_of(ranks, &std::optional<Status>::has_value);
  std::int64_t still = INT64_MAX;
  bool someone_waits = false;
  for (const auto& status : ranks) {
    if (!status) continue;
    // A payload for a rank that does not answer may never arrive.
    if (status->is(Status::active) || (status->is(Status::moving) && all_answered)) return std::nullopt;
    still = std::min(still, status->figures.still_milliseconds);
    someone_waits |= status->is(Status::waiting);
  }
  return someone_waits ? std::optional{static_cast<double>(still) / 1000} : std::nullopt;
}

bool wait_only_to_leave(Statuses ranks) {
  return std::ranges::all_of(ranks, [](const auto& status) {
    return !status || !status->is(Status::waiting) || status->is(Status::leaving);
  });
}

std::optional<std::uint64_t> frozen_progress(Statuses ranks) {
  std::uint64_t progress = 0;
  std::int64_t in_flight = 0;
  for (const auto& status : ranks) {
    if (!status || !status->is(Status::blocked)) return std::nullopt;
    progress += status->figures.progress;
    in_flight += status->figures.posted_less_arrived;
  }
  return in_flight == 0 ? std::optional{progress} : std::nullopt;
}

Failure chain_of_waits(Statuses ranks) {
  // A rank that waits for a transfer tells more than one that waits for all the others.
  const auto interest = [](const std::optional<Status>& status) {
    if (!status || !status->is(Status::waiting)) return 0;
    if (status->is(Status::leaving)) return 1;
    return status->is(Status::meeting) ? 2 : 3;
  };
  int rank = static_cast<int>(std::ranges::max_element(ranks, {}, interest) - ranks.begin());
  Failure first = ranks[rank].value().explanation;
  first.rank = rank;

  std::vector<int> seen;
  std::vector<std::string> stories;
  while (rank >= 0 && std::ranges::find(seen, rank) == seen.end()) {
    seen.push_back(rank);
    const std::optional<Status>& status = ranks[rank];
    stories.push_back(status
                          ? status->explanation.cause
                          : fmt::format("rank {} does not answer: it is late, or busy outside Orrery", rank));
    rank = status ? awaited_by(ranks, *status) : -1;
  }
  if (stories.size() > most_ranks_told) {
    stories.erase(stories.begin() + most_ranks_told / 2, stories.end() - most_ranks_told / 2);
    stories[most_ranks_told / 2 - 1] =
        fmt::format("so on through {} ranks", seen.size() - most_ranks_told + 1);
  }
  first.cause = fmt::to_string(fmt::join(stories, "; "));
  return first;
}

}  // namespace orrery::mpi
