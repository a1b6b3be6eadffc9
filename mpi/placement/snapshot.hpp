#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "progress/progress_engine.hpp"
#include "scheduling/cost_model.hpp"

namespace orrery::mpi {

/// Every rank's workers, links and models at one moment. All ranks decode it from the same integers, so what
/// they decide by it is the same without a message.
class Snapshot {
 public:
  using Nanoseconds = std::int64_t;

  struct Link {
    Nanoseconds latency;
    std::int64_t bytes_per_second;

    Nanoseconds time(std::size_t bytes) const;
  };
  /// A rank's CPU workers, or one of its accelerators.
  struct Group {
    std::size_t hardware;  ///< A position in what `times` returns.
    int workers;
    std::optional<Link> upload;
  };
  struct Rank {
    int host;
    /// For what it receives.
    Link within_host;
    Link between_hosts;
    std::vector<Group> groups;
  };

  /// Collective. A single rank has no progress engine. With a codelet, it has no other's models.
  Snapshot(const core::CostModel& cost_model, int host, ProgressEngine* progress_engine,
           std::optional<std::string_view> codelet = {});

  const std::vector<Rank>& ranks() const { return ranks_; }
  const Link& link(int from, int to) const;
  std::vector<mpi::Rank> ranks_on(int host) const;

  /// The task's time on each kind of hardware that can run it.
  std::vector<std::optional<Nanoseconds>> times(const detail::Task& task) const;
  /// Such tasks a second, for each rank.
  std::vector<double> speeds(const detail::Task& task) const;

 private:
  Rank read_rank(Reader reader);
  Nanoseconds predict(const core::Work& work, const core::Hardware& hardware, int variant) const;

  std::vector<Rank> ranks_;
  std::vector<core::Hardware> hardware_;
  std::map<std::uint64_t, core::Curve> curves_;
};

}  // namespace orrery::mpi
