// The linear programme has a variable for each demand and worker, but few workers differ. So the simplex
// method runs on one row for each kind of worker, and its columns, each a way to give every demand to one
// kind, are made as they are needed.
#include "models/share_out.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace orrery::starpu {
namespace {

using Vector = std::vector<double>;

constexpr double tolerance = 1e-10;
constexpr int most_pivots = 100000;

double dot(const Vector& one, const Vector& other) {
  return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
}

/// For each set of workers that are alike, the time that they take together for each whole demand.
std::vector<Vector> times_by_kind(std::span<const Demand> demands) {
  std::map<Vector, int> alike;
  for (std::size_t worker = 0; worker < demands.front().times.size(); ++worker) {
    Vector times;
    for (const Demand& demand : demands)
      times.push_back(demand.times[worker] * static_cast<double>(demand.tasks));
    ++alike[times];
  }
  std::vector<Vector> kinds;
  for (const auto& [times, workers] : alike) {
    for (double& time : kinds.emplace_back(times)) time /= workers;
  }
  return kinds;
}

/// The load of each kind, when every demand goes where it costs least at these prices for time.
Vector cheapest_loads(const std::vector<Vector>& kinds, const Vector& prices) {
  Vector loads(kinds.size());
  for (std::size_t demand = 0; demand < kinds.front().size(); ++demand) {
    const auto cost = [&](std::size_t kind) {
      const double time = kinds[kind][demand];
      return std::pair{std::isfinite(time) ? time * prices[kind] : HUGE_VAL, time};
    };
    std::size_t best = 0;
    for (std::size_t kind = 1; kind < kinds.size(); ++kind) best = cost(kind) < cost(best) ? kind : best;
    loads[best] += kinds[best][demand];
  }
  return loads;
}

/// Maximises the gain from columns that use up resources, of which there is one unit each.
class Basis {
 public:
  explicit Basis(std::size_t size) : rows_(size, {Vector(size)}) {
    for (std::size_t i = 0; i < size; ++i) rows_[i].inverse[i] = 1;
  }

  Vector prices() const {
    Vector prices(rows_.size());
    for (const Row& row : rows_) {
      for (std::size_t i = 0; i < prices.size(); ++i) prices[i] += row.gain * row.inverse[i];
    }
    return prices;
  }

  /// Returns false if nothing limits the column.
  bool enter(const Vector& column, double gain) {
    Row* leaving = nullptr;
    for (Row& row : rows_) {
      row.rate = dot(row.inverse, column);
      if (row.rate > tolerance &&
          (leaving == nullptr || row.level / row.rate < leaving->level / leaving->rate))
        leaving = &row;
    }
    if (leaving == nullptr) return false;

    for (double& entry : leaving->inverse) entry /= leaving->rate;
    leaving->level /= leaving->rate;
    leaving->gain = gain;
    for (Row& row : rows_) {
      if (&row == leaving) continue;
      for (std::size_t i = 0; i < rows_.size(); ++i) row.inverse[i] -= row.rate * leaving->inverse[i];
      row.level -= row.rate * leaving->level;
    }
    return true;
  }

 private:
  struct Row {
    Vector inverse;
    double level = 1;
    double gain = 0;
    double rate = 0;
  };
  std::vector<Row> rows_;
};

double time_alone(const Demand& demand) {
  const auto suffices = [&](double time) {
    double done = 0;
    for (const double each : demand.times) done += std::floor(time / each);
    return done >= static_cast<double>(demand.tasks);
  };
  double too_little = 0;
  double enough = std::ranges::min(demand.times) * static_cast<double>(demand.tasks);
  while (enough - too_little > tolerance * enough) {
    const double middle = (too_little + enough) / 2;
    (suffices(middle) ? enough : too_little) = middle;
  }
  return too_little;
}

}  // namespace

double divisible_bound(std::span<const Demand> demands) {
  if (demands.empty()) return 0;
  std::vector<Vector> kinds = times_by_kind(demands);
  const double unit = std::ranges::max(cheapest_loads(kinds, Vector(kinds.size(), 1)));
  if (unit == 0) return 0;
  for (Vector& times : kinds) {
    for (double& time : times) time /= unit;
  }

  // The gain is how many times over the work is done in one unit. Any prices prove a bound.
  Basis basis{kinds.size()};
  double bound = 0;
  for (int pivot = 0; pivot < most_pivots; ++pivot) {
    Vector prices = basis.prices();
    if (const auto lowest = std::ranges::min_element(prices); *lowest < -tolerance) {
      Vector idleness(prices.size());
      idleness[lowest - prices.begin()] = 1;
      if (basis.enter(idleness, 0)) continue;
    }
    for (double& price : prices) price = std::max(price, 0.0);
    const Vector loads = cheapest_loads(kinds, prices);
    const double cost = dot(prices, loads);
    if (cost > 0) bound = std::max(bound, cost / std::reduce(prices.begin(), prices.end()));
    if (cost > 1 - tolerance || !basis.enter(loads, 1)) break;
  }
  return bound * unit;
}

double whole_task_bound(std::span<const Demand> demands) {
  double bound = 0;
  for (const Demand& demand : demands) bound = std::max(bound, time_alone(demand));
  return bound;
}

}  // namespace orrery::starpu
