#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "interfaces/estimator.hpp"
#include "record.hpp"

namespace orrery::models {

/// Predicts by the median of the latest measurements of like tasks. Until there are a few, it predicts by the
/// task's flops or bytes over the hardware's probed rates.
class History final : public core::Estimator {
 public:
  explicit History(const std::vector<Record>& stored = {});

  double predict(const core::Node& task, const core::Hardware& hardware) override;
  void record(const core::Node& task, const core::Hardware& hardware, double seconds) override;

  /// All the records of each codelet that has new measurements.
  std::vector<Record> changed() const;

 private:
  struct Entry {
    Record record;
    std::optional<double> median;
    /// A process's first run of a kernel pays for loading it, and is not counted.
    bool warm = false;
    bool changed = false;

    void add(double seconds);
  };

  mutable std::mutex mutex_;
  std::unordered_map<std::uint64_t, Entry> entries_;
};

}  // namespace orrery::models
