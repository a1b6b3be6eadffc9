#include "series.hpp"

#include <algorithm>
#include <cmath>

namespace orrery::models {
namespace {

constexpr std::size_t fewest_samples = 3;
/// With this many, three bad samples cannot be the median.
constexpr std::size_t samples_beyond_doubt = 7;
/// A few samples are in doubt if one is this much slower than another, or than the prior.
constexpr double suspicious_ratio = 10;
/// How far beyond the measured sizes a regression reaches, if the codelet has not asked for it.
constexpr double automatic_reach = 2;
constexpr double clock_tick = 1e-9;

void keep_latest(std::vector<double>& samples, double seconds) {
  if (samples.size() == most_samples) samples.erase(samples.begin());
  samples.push_back(seconds);
}

}  // namespace

/// The batch spans the whole run, since tasks at its end have the machine to themselves, and are not typical.
void Series::Point::add_to_batch(double seconds) {
  Batch& batch = record.batches[0];
  if (++batch.count % stride != 0) return;
  std::vector<double>& kept = batch.seconds;
  kept.push_back(stride == 1 ? seconds : median);
  if (kept.size() <= most_samples) return;
  for (std::size_t at = 1; at < kept.size(); at += 2) kept[at / 2] = kept[at];
  kept.resize(kept.size() / 2);
  stride *= 2;
}

/// A worker that is wrongly believed slow gets no task that could clear it, so slowness takes more proof.
bool Series::Point::is_settled(double prior) const {
  if (latest.size() >= samples_beyond_doubt) return true;
  return latest.size() >= fewest_samples &&
         median <= suspicious_ratio * std::min(prior, std::ranges::min(latest));
}

Series::Point& Series::point_for(const Footprint& task) {
  const auto [entry, is_new] = points_.try_emplace(task.key());
  Point& point = entry->second;
  if (!is_new) return point;
  point.record = {.operand_bytes = {task.operand_bytes.begin(), task.operand_bytes.end()},
                  .flops = task.flops,
                  .size = task.size,
                  .terms = {task.terms.begin(), task.terms.end()},
                  .batches = {{}}};
  smallest_size_ = largest_ == nullptr ? task.size : std::min(smallest_size_, task.size);
  if (largest_ == nullptr || task.size > largest_->record.size) largest_ = &point;
  return point;
}

void Series::set_fit(Fit fit) {
  if (std::exchange(fit_, fit) != fit) refit_at_ = 0;
}

void Series::restore(const Record& record) {
  Point& point = point_for(record.footprint());
  for (const Batch& batch : record.batches) {
    for (const double seconds : batch.seconds) keep_latest(point.latest, seconds);
    samples_ += batch.seconds.size();
  }
  point.median = median_of(point.latest);
  restored_points_ = points_.size();
  if (const std::int64_t time = record.batches.back().time; newest_ == nullptr || time > newest_restored_) {
    newest_restored_ = time;
    newest_ = &point;
    set_fit(record.fit);
  }
}

void Series::add(const Footprint& task, Fit fit, double seconds) {
  if (std::exchange(is_warm_, true)) supply(task, fit, seconds);
}

void Series::supply(const Footprint& task, Fit fit, double seconds) {
  if (points_.size() == restored_points_ + most_points && !points_.contains(task.key())) return;
  set_fit(fit);
  seconds = std::max(clock_tick, std::round(seconds * 1e9) / 1e9);
  Point& point = point_for(task);
  keep_latest(point.latest, seconds);
  point.median = median_of(point.latest);
  point.add_to_batch(seconds);
  newest_ = &point;
  ++samples_;
  ++added_;
}

std::vector<Record> Series::added(std::uint64_t run, std::int64_t time) const {
  std::vector<Record> records;
  for (const auto& [key, point] : points_) {
    if (point.record.batches[0].count == 0) continue;
    Record& record = records.emplace_back(point.record);
    record.subject = subject_;
    record.fit = fit_;
    record.batches[0].run = run;
    record.batches[0].time = time;
  }
  return records;
}

const std::optional<Regression>& Series::regression() {
  if (added_ < refit_at_ || samples_ < samples_beyond_doubt) return regression_;
  refit_at_ = added_ + 1 + added_ / 4;
  std::vector<Observation> observations;
  observations.reserve(points_.size());
  const auto observe = [&](const Point& point) {
    observations.push_back({point.record.size, point.record.terms, point.median});
  };
  for (const auto& [key, point] : points_) {
    if (&point != newest_) observe(point);
  }
  observe(*newest_);
  return regression_ = fit(fit_, std::move(observations));
}

core::Estimate Series::predict(const Footprint& task, Fit fit, double prior) {
  if (const auto found = points_.find(task.key()); found != points_.end()) {
    const Point& point = found->second;
    if (point.is_settled(prior)) return {point.median, true};
    // Hope for the best, so that more samples come.
    if (point.latest.size() >= fewest_samples)
      return {std::min(prior, std::ranges::min(point.latest)), false};
  }
  set_fit(fit);
  const auto& fitted = regression();
  if (!fitted) return {prior, false};
  const bool is_near =
      task.size >= smallest_size_ / automatic_reach && task.size <= largest_->record.size * automatic_reach;
  const bool applies = is_near || fit != Fit::automatic || fitted->form == Fit::linear;
  const double seconds = evaluate(*fitted, task.size, task.terms);
  return applies && seconds > 0 && std::isfinite(seconds) ? core::Estimate{seconds, true}
                                                          : core::Estimate{prior, false};
}

core::Link Series::as_link(const core::Link& prior) {
  core::Link link{{}, prior.latency, prior.bytes_per_second};
  if (largest_ == nullptr) return link;
  const double bytes = largest_->record.size;
  double moving = 0;
  if (const auto& fitted = regression(); fitted && fitted->form == Fit::linear) {
    link.latency = std::max(fitted->c, 0.0);
    moving = fitted->coefficients[0].value * bytes;
  } else if (largest_->is_settled(prior.latency + bytes / prior.bytes_per_second)) {
    const bool is_all_latency = bytes / prior.bytes_per_second < prior.latency;
    if (is_all_latency) link.latency = largest_->median;
    moving = largest_->median - link.latency;
  }
  // Copies that are mostly latency say nothing of the bandwidth.
  if (moving > link.latency) link.bytes_per_second = bytes / moving;
  return link;
}

std::map<double, double> Series::outline() {
  std::map<double, double> times;
  const auto& fitted = regression();
  for (const auto& [key, point] : points_) {
    if (point.is_settled(HUGE_VAL)) {
      times.try_emplace(point.record.size, point.median);
    } else if (fitted) {
      const double seconds = evaluate(*fitted, point.record.size, point.record.terms);
      if (seconds > 0) times.try_emplace(point.record.size, seconds);
    }
  }
  if (!fitted || fit_ == Fit::automatic || fitted->form == Fit::linear) return times;
  for (int doublings = 1; doublings <= 8; ++doublings) {
    for (const double size :
         {std::ldexp(smallest_size_, -doublings), std::ldexp(largest_->record.size, doublings)}) {
      if (const double seconds = evaluate(*fitted, size, {}); seconds > 0) times.try_emplace(size, seconds);
    }
  }
  return times;
}

}  // namespace orrery::models
