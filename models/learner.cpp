#include "learner.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <random>

#include "support/hash.hpp"

namespace orrery::models {
namespace {

/// Bounds what ranks exchange for each codelet.
constexpr std::size_t most_curve_points = 64;

std::uint64_t series_key(std::string_view codelet, std::string_view hardware, core::Way way) {
  constexpr std::hash<std::string_view> hash;
  return core::Hash{}.add(hash(codelet)).add(hash(hardware)).add(way.variant).add(way.width).value();
}

Footprint footprint_of(const core::Work& work) {
  return {{work.operand_bytes.begin(), work.operand_bytes.end()}, work.flops, work.size(), work.terms()};
}

Fit fit_of(const core::Work& work) { return work.model != nullptr ? work.model->fit : Fit::automatic; }

bool is_finite(const Footprint& task) {
  return std::isfinite(task.flops) && std::isfinite(task.size) &&
         std::ranges::all_of(task.terms, [](const Term& term) { return std::isfinite(term.value); });
}

/// Where there are several variants, each size has the fastest.
core::Curve curve_of(std::uint64_t key, const std::vector<Series*>& variants) {
  core::Curve curve{.key = key};
  std::map<std::int64_t, std::int64_t> times;
  for (Series* series : variants) {
    for (const auto& [size, seconds] : series->outline()) {
      std::int64_t& fastest = times.try_emplace(core::saturated(size), INT64_MAX).first->second;
      fastest = std::min(fastest, core::saturated(seconds * 1e9));
    }
  }
  const std::vector<std::pair<std::int64_t, std::int64_t>> all{times.begin(), times.end()};
  const std::size_t kept = std::min(all.size(), most_curve_points);
  for (std::size_t i = 0; i < kept; ++i) {
    const auto [size, nanoseconds] = all[i * (all.size() - 1) / std::max<std::size_t>(kept - 1, 1)];
    curve.points.push_back({size, nanoseconds});
  }
  if (const auto& fitted = variants[0]->regression();
      variants.size() == 1 && fitted && fitted->form == Fit::linear) {
    curve.femtoseconds.push_back(core::saturated(fitted->c * 1e15));
    for (const Term& term : fitted->coefficients)
      curve.femtoseconds.push_back(core::saturated(term.value * 1e15));
  }
  return curve;
}

}  // namespace

Learner::Learner(const std::vector<Record>& stored, core::Calibration calibration, Unread unread)
    : calibration_{calibration} {
  if (calibration == core::Calibration::forced) return;
  restore(stored);
  unread_ = std::move(unread);
}

void Learner::restore(const std::vector<Record>& stored) {
  for (const Record& record : stored) {
    const auto& [codelet, hardware, variant, width] = record.subject;
    series_for(codelet, hardware, {variant, width}).restore(record);
  }
}

Series* Learner::find(std::string_view codelet, std::string_view hardware, core::Way way) {
  if (const auto found = series_.find(series_key(codelet, hardware, way)); found != series_.end())
    return &found->second;
  const auto unread = unread_.outlines.find(codelet);
  if (unread == unread_.outlines.end()) return nullptr;
  unread_.outlines.erase(unread);
  restore(unread_.read(codelet));
  return find(codelet, hardware, way);
}

Series& Learner::series_for(std::string_view codelet, std::string_view hardware, core::Way way) {
  if (Series* known = find(codelet, hardware, way)) return *known;
  Subject subject{std::string{codelet}, std::string{hardware}, way.variant, way.width};
  return series_.emplace(series_key(codelet, hardware, way), std::move(subject)).first->second;
}

core::Estimate Learner::predict(const core::Work& work, const core::Hardware& hardware, core::Way way) {
  const double prior = core::prior_seconds(work, hardware, way);
  if (fit_of(work) == Fit::declared) return {prior, true};
  const Footprint task = footprint_of(work);
  const std::scoped_lock lock{mutex_};
  Series* series = find(work.name, hardware.worker.model, way);
  return series != nullptr ? series->predict(task, fit_of(work), prior) : core::Estimate{prior, false};
}

void Learner::record(const core::Work& work, const core::Hardware& hardware, core::Way way, double seconds) {
  const Footprint task = footprint_of(work);
  if (calibration_ == core::Calibration::frozen || fit_of(work) == Fit::declared || !is_finite(task)) return;
  const std::scoped_lock lock{mutex_};
  series_for(work.name, hardware.worker.model, way).add(task, fit_of(work), seconds);
}

void Learner::supply(const core::Work& work, std::string_view hardware, core::Way way, double seconds) {
  const Footprint task = footprint_of(work);
  if (fit_of(work) == Fit::declared || !is_finite(task)) return;
  const std::scoped_lock lock{mutex_};
  series_for(work.name, hardware, way).supply(task, fit_of(work), seconds);
}

core::Link Learner::predict(const core::Link& prior) {
  const std::scoped_lock lock{mutex_};
  return series_for(ModelStore::links, prior.name, {}).as_link(prior);
}

void Learner::record(const core::Link& link, std::size_t bytes, double seconds) {
  if (calibration_ == core::Calibration::frozen) return;
  const std::array terms{Term{"bytes", static_cast<double>(bytes)}};
  const std::scoped_lock lock{mutex_};
  series_for(ModelStore::links, link.name, {})
      .add({.size = terms[0].value, .terms = terms}, Fit::linear, seconds);
}

Outlines Learner::outlines(
    const std::function<bool(std::string_view codelet, std::string_view hardware)>& is_wanted) {
  const std::scoped_lock lock{mutex_};
  std::map<std::pair<std::string, std::string>, std::vector<Series*>> variants;
  for (auto& [key, series] : series_) {
    if (const Subject& subject = series.subject();
        subject.width == 1 && is_wanted(subject.codelet, subject.hardware))
      variants[{subject.codelet, subject.hardware}].push_back(&series);
  }
  Outlines outlines;
  for (const auto& [names, series] : variants) {
    const auto& [name, hardware] = names;
    if (core::Curve curve = curve_of(core::curve_key(name, hardware), series); !curve.points.empty())
      outlines[name][hardware] = std::move(curve);
  }
  for (const auto& [name, outline] : unread_.outlines) {
    for (const auto& [hardware, curve] : outline) {
      if (is_wanted(name, hardware)) outlines[name][hardware] = curve;
    }
  }
  return outlines;
}

std::vector<core::Curve> Learner::curves(std::span<const core::Hardware> workers,
                                         std::optional<std::string_view> codelet) {
  const auto is_wanted = [&](std::string_view name, std::string_view hardware) {
    const auto is_its = [&](const core::Hardware& one) { return one.worker.model == hardware; };
    return codelet.value_or(name) == name && std::ranges::any_of(workers, is_its);
  };
  std::vector<core::Curve> curves;
  for (auto& [name, outline] : outlines(is_wanted)) {
    for (auto& [hardware, curve] : outline) curves.push_back(std::move(curve));
  }
  return curves;
}

std::vector<Record> Learner::measured() const {
  std::random_device random;
  // JavaScript and jq read integers exactly only up to 2^53.
  const std::uint64_t run = std::uniform_int_distribution<std::uint64_t>{0, std::uint64_t{1} << 53}(random);
  const std::int64_t now = std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds{1};
  const std::scoped_lock lock{mutex_};
  std::vector<Record> records;
  for (const auto& [key, series] : series_)
    std::ranges::move(series.added(run, now), std::back_inserter(records));
  return records;
}

}  // namespace orrery::models
