#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "trace/records.hpp"

namespace orrery::core {

/// The totals of one rank that only timing every task can give. One thread at a time calls it.
class Tally {
 public:
  Tally(std::span<const Hardware> workers, std::size_t cpus)
      : workers_{workers}, cpus_{cpus}, busy_(workers.size()) {}

  void add(const Node& task, const KernelRun& run);

  struct Run {
    int rank;
    double seconds;
    bool is_simulated;
    Statistics statistics;
    /// By rank.
    std::vector<std::uint64_t> bytes_sent;
  };
  /// What ORRERY_STATS prints.
  std::string summary(const Run& run) const;

 private:
  struct ModelError {
    std::uint64_t tasks = 0;
    std::uint64_t calibrated = 0;
    double predicted = 0;
    double measured = 0;
    /// The sum of each task's difference between those.
    double missed = 0;
  };

  std::span<const Hardware> workers_;
  std::size_t cpus_;
  std::vector<double> busy_;
  std::map<std::pair<std::string_view, DeviceKind>, ModelError> errors_;
};

}  // namespace orrery::core
