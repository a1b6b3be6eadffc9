#include "verdict.hpp"

#include <fmt/format.h>

namespace orrery::mpi {
namespace {

/// The part of a rank's contribution that comes before its failure.
struct Summary {
  enum class Outcome : std::int32_t { original_failure, inherited_failure, success };

  std::uint64_t digest;
  std::int32_t rank;
  Outcome outcome;
};

}  // namespace

core::FailurePtr agree_on_outcome(Messenger& messenger, int rank, const core::Failures::Report& report,
                                  std::uint64_t digest) {
  using enum Summary::Outcome;
  const auto failed = report.inherited ? inherited_failure : original_failure;
  Writer mine;
  mine.put(Summary{digest, rank, report.failure ? failed : success});
  if (report.failure) mine.put(*report.failure);

  const Bytes agreed = messenger.all_reduce(Purpose::wait, mine.take(), [](Bytes& lower, auto higher) {
    const auto ours = Reader{lower}.get<Summary>();
    const auto theirs = Reader{higher}.get<Summary>();
    if (ours.digest != theirs.digest) {
      throw UsageError{fmt::format("ranks {} and {} submitted different tasks since the last wait", ours.rank,
                                   theirs.rank)};
    }
    if (theirs.outcome < ours.outcome) lower.assign(higher.begin(), higher.end());
  });
  Reader reader{agreed};
  if (reader.get<Summary>().outcome == success) return nullptr;
  return std::make_shared<Failure>(reader.get_failure());
}

}  // namespace orrery::mpi
