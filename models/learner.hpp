#pragma once

#include <functional>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "series.hpp"

namespace orrery::models {

/// One run's models: what was stored, and what it measures.
class Learner final : public core::Estimator {
 public:
  /// The stored codelets whose records are read only when a task needs them.
  struct Unread {
    Outlines outlines;
    std::function<std::vector<Record>(std::string_view codelet)> read;
  };

  /// Forced calibration measures everything anew, so it takes no notice of what was stored.
  explicit Learner(const std::vector<Record>& stored = {},
                   core::Calibration calibration = core::Calibration::automatic, Unread unread = {});

  core::Calibration calibration() const override { return calibration_; }
  core::Estimate predict(const core::Work& work, const core::Hardware& hardware, core::Way way) override;
  void record(const core::Work& work, const core::Hardware& hardware, core::Way way, double seconds) override;
  core::Link predict(const core::Link& prior) override;
  void record(const core::Link& link, std::size_t bytes, double seconds) override;
  std::vector<core::Curve> curves(std::span<const core::Hardware> workers,
                                  std::optional<std::string_view> codelet) override;
  /// It fits only the curves that are wanted, and reads nothing.
  Outlines outlines(
      const std::function<bool(std::string_view codelet, std::string_view hardware)>& is_wanted);

  /// A measurement that the program made itself, perhaps on other hardware. It is kept under any calibration.
  void supply(const core::Work& work, std::string_view hardware, core::Way way, double seconds);
  /// This run's measurements, to be saved once.
  std::vector<Record> measured() const;

 private:
  void restore(const std::vector<Record>& stored);
  Series* find(std::string_view codelet, std::string_view hardware, core::Way way);
  Series& series_for(std::string_view codelet, std::string_view hardware, core::Way way);

  core::Calibration calibration_;
  mutable std::mutex mutex_;
  Unread unread_;
  std::unordered_map<std::uint64_t, Series> series_;
};

}  // namespace orrery::models
