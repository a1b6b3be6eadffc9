#include "paces.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace orrery::api {
namespace {

/// Tasks that are much smaller are mostly latency, so their rate says little. This is four times a tile's
/// side.
constexpr double farthest_scaling = 64;

/// Less is not worth a sentence.
constexpr double smallest_share = 0.005;

}  // namespace

Paces::Paces(const std::vector<models::Record>& stored, std::span<const core::Hardware> hardware)
    : learner_{stored, core::Calibration::frozen} {
  for (core::Curve& curve : learner_.curves(hardware, {})) curves_[curve.key] = std::move(curve);
}

std::optional<double> Paces::scaled_seconds(const core::Work& work, const core::Hardware& hardware) const {
  const auto curve = curves_.find(core::curve_key(work.name, hardware.worker.model));
  if (curve == curves_.end() || (work.model != nullptr && work.model->fit == Fit::none)) return std::nullopt;
  const double size = std::max(work.size(), 1.0);
  const auto factor = [size](const core::Curve::Point& point) {
    return size / std::max(static_cast<double>(point.size), 1.0);
  };
  const auto distance = [&](const core::Curve::Point& point) {
    return std::max(factor(point), 1 / factor(point));
  };
  const core::Curve::Point nearest = std::ranges::min(curve->second.points, {}, distance);
  if (distance(nearest) > farthest_scaling) return std::nullopt;
  return 1e-9 * static_cast<double>(nearest.nanoseconds) * factor(nearest);
}

double Paces::seconds(const core::Node& task, const core::Hardware& hardware) {
  const core::Work work{task};
  const core::Estimate estimate = learner_.predict(work, hardware, {task.variant, task.width});
  if (task.role != detail::Role::user) return estimate.seconds;
  // The models believe a declared cost, but nothing has measured it.
  const bool is_modelled = estimate.measured && (work.model == nullptr || work.model->fit != Fit::declared);
  const auto scaled = estimate.measured ? std::nullopt : scaled_seconds(work, hardware);
  const double seconds = scaled ? *scaled / task.width : estimate.seconds;
  auto& codelets = uses_[hardware.worker.model];
  const auto known = codelets.find(work.name);
  Use& use = known != codelets.end() ? known->second : codelets[std::string{work.name}];
  (is_modelled ? use.modelled : scaled ? use.scaled : use.guessed) += seconds;
  all_seconds_ += seconds;
  return seconds;
}

double Paces::unmeasured() const {
  double guessed = 0;
  for (const auto& [hardware, codelets] : uses_) {
    for (const auto& [name, use] : codelets) guessed += use.guessed;
  }
  return all_seconds_ > 0 ? std::min(guessed / all_seconds_, 1.0) : 0;
}

std::vector<std::string> Paces::caveats() const {
  std::vector<std::string> caveats;
  const auto add = [&](double Use::* part, std::string_view verdict) {
    for (const auto& [hardware, codelets] : uses_) {
      std::vector<std::string_view> names;
      double seconds = 0;
      for (const auto& [name, use] : codelets) {
        // A guess for a task that states no work is tiny, and may be far too small.
        const bool is_all_guessed = part == &Use::guessed && use.modelled + use.scaled == 0;
        if (use.*part > smallest_share * all_seconds_ || is_all_guessed) names.push_back(name);
        seconds += use.*part;
      }
      if (names.empty()) continue;
      caveats.push_back(fmt::format("{:.0f}% of the tasks' time {}: {:?} on {:?}",
                                    100 * seconds / all_seconds_, verdict, fmt::join(names, ", "), hardware));
    }
  };
  add(&Use::guessed, "rests on no measurement, only on stated work and rates");
  add(&Use::scaled, "is scaled from measurements of other sizes");
  return caveats;
}

}  // namespace orrery::api
