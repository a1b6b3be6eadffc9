#include "placement/verdict.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace orrery::mpi {
namespace {

/// The part of a contribution that comes before its failure. It stands for a range of ranks.
struct Summary {
  enum class Outcome : std::int32_t { original_failure, inherited_failure, success };

  std::uint64_t digest;  ///< Of the first rank.
  std::int64_t sends_less_receives;
  std::int32_t first_rank;
  /// Two ranks whose digests differ, or -1.
  std::array<std::int32_t, 2> dissenters;
  Outcome outcome;
};

void combine(Bytes& lower, std::span<const std::byte> higher) {
  Reader our_rest{lower};
  Reader their_rest{higher};
  auto both = our_rest.get<Summary>();
  const auto theirs = their_rest.get<Summary>();
  both.sends_less_receives += theirs.sends_less_receives;
  if (both.dissenters[0] < 0)
    both.dissenters =
        both.digest != theirs.digest ? std::array{both.first_rank, theirs.first_rank} : theirs.dissenters;
  const Reader& worse = theirs.outcome < both.outcome ? their_rest : our_rest;
  both.outcome = std::min(both.outcome, theirs.outcome);
  lower = Writer{}.put(both).append(worse.rest()).take();
}

struct Trail {
  explicit Trail(Reader reader)
      : end{reader.get<std::uint64_t>()}, digests{reader.get_list<std::vector<std::uint64_t>>()} {}

  std::uint64_t begin() const { return end - digests.size(); }
  std::uint64_t at(std::uint64_t number) const { return digests[number - begin()]; }

  std::uint64_t end;
  std::vector<std::uint64_t> digests;
};

std::string first_different_call(ProgressEngine& progress_engine, int rank, const CallLog& calls,
                                 std::array<int, 2> ranks) {
  const bool dissents = rank == ranks[0] || rank == ranks[1];
  const auto trails = progress_engine.all_gather(
      Purpose::wait, dissents ? Writer{}.put(calls.count()).put_list(calls.trail()).take() : Bytes{});
  const Trail one{Reader{trails[ranks[0]]}};
  const Trail other{Reader{trails[ranks[1]]}};
  const std::uint64_t first_known = std::max(one.begin(), other.begin());
  std::uint64_t number = first_known;
  while (number < std::min(one.end, other.end) && one.at(number) == other.at(number)) ++number;

  const auto texts = progress_engine.gather_texts(Purpose::wait, dissents ? calls.describe(number) : "");
  return fmt::format(
      "ranks {0} and {1} submitted different tasks: {2} call {3} since the last wait, rank {0} has {4}, but "
      "rank {1} has {5}",
      ranks[0], ranks[1], number == first_known && number != 0 ? "at or before" : "as", number + 1,
      texts[ranks[0]], texts[ranks[1]]);
}

}  // namespace

core::FailurePtr agree_on_outcome(ProgressEngine& progress_engine, Rank rank,
                                  const Distributor::Period& period, const core::Failures::Report& report) {
  using enum Summary::Outcome;
  const auto& [failure, inherited] = report;
  const auto failed = inherited ? inherited_failure : original_failure;
  Writer mine;
  mine.put(
      Summary{period.calls.digest(), period.sends_less_receives, rank, {-1, -1}, failure ? failed : success});
  if (failure) mine.put(*failure);

  const Bytes agreed = progress_engine.all_reduce(Purpose::wait, mine.take(), combine);
  Reader reader{agreed};
  const auto all = reader.get<Summary>();
  const bool calls_differ = all.dissenters[0] >= 0;
  if (!calls_differ && (all.sends_less_receives == 0 || progress_engine.deadlock()))
    return all.outcome == success ? nullptr : std::make_shared<Failure>(reader.get_failure());

  const std::vector<std::string> strays =
      progress_engine.gather_texts(Purpose::wait, progress_engine.collect_stray_rts_messages());
  throw UsageError{"the ranks disagree: " +
                   (calls_differ ? first_different_call(progress_engine, rank, period.calls, all.dissenters)
                                 : std::ranges::max(strays, {}, &std::string::size))};
}

}  // namespace orrery::mpi
