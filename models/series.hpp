#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "record.hpp"
#include "regression.hpp"
#include "scheduling/estimator.hpp"

namespace orrery::models {

/// All that is known of one subject: a history for each footprint, and a regression over them.
/// One thread at a time calls it.
class Series {
 public:
  explicit Series(Subject subject) : subject_{std::move(subject)} {}

  const Subject& subject() const { return subject_; }

  /// Takes in what earlier runs measured.
  void restore(const Record& record);
  /// Leaves out the first, since a process's first run of a kernel pays for loading it.
  void add(const Footprint& task, Fit fit, double seconds);
  void supply(const Footprint& task, Fit fit, double seconds);
  /// What was added or supplied, as the batches of that run.
  std::vector<Record> added(std::uint64_t run, std::int64_t time) const;

  /// By the history of like tasks; else by the regression; else `prior`.
  core::Estimate predict(const Footprint& task, Fit fit, double prior);
  /// For the series of a link, whose sizes are bytes.
  core::Link as_link(const core::Link& prior);
  /// The times, by size, that measurements vouch for.
  std::map<double, double> outline();
  /// As a side effect of many samples, it is fitted anew.
  const std::optional<Regression>& regression();

 private:
  struct Point {
    Record record;  ///< With one batch, of what has been added.
    std::vector<double> latest;
    double median = 0;
    /// The batch gets one time for this many samples.
    std::uint64_t stride = 1;

    void add_to_batch(double seconds);
    bool is_settled(double prior) const;
  };

  Point& point_for(const Footprint& task);
  void set_fit(Fit fit);

  Subject subject_;
  Fit fit_ = Fit::automatic;
  std::unordered_map<std::uint64_t, Point> points_;
  std::size_t restored_points_ = 0;
  const Point* largest_ = nullptr;
  const Point* newest_ = nullptr;
  std::int64_t newest_restored_ = 0;
  double smallest_size_ = 0;
  std::size_t samples_ = 0;
  bool is_warm_ = false;

  std::optional<Regression> regression_;
  std::size_t added_ = 0;
  std::size_t refit_at_ = 0;
};

}  // namespace orrery::models
