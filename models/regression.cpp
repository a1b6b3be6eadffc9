#include "regression.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "descent.hpp"

namespace orrery::models {
namespace {

using Observations = std::span<const Observation>;

/// Bounds the time of a fit, which a scheduling decision may be waiting for.
constexpr std::size_t most_observations = 256;
/// Over a narrower range of sizes, the exponent would be noise.
constexpr double least_spread = 1.5;

bool have_same_names(std::span<const Term> some, std::span<const Term> others) {
  return std::ranges::equal(some, others, {}, &Term::name, &Term::name);
}

std::vector<double> seconds_of(Observations observations) {
  std::vector<double> seconds(observations.size());
  std::ranges::transform(observations, seconds.begin(), &Observation::seconds);
  return seconds;
}

/// The parameters are log a, b and perhaps c, for sizes in multiples of `unit`.
Descent descend_power(Observations observations, double unit, std::vector<double> start) {
  const auto formula = [&](std::span<const double> at, std::size_t point, std::span<double> slopes) {
    const double log_size = std::log(observations[point].size / unit);
    const double power = std::exp(at[0] + at[1] * log_size);
    slopes[0] = power;
    slopes[1] = power * log_size;
    if (at.size() == 2) return power;
    slopes[2] = 1;
    return power + at[2];
  };
  return descend(formula, seconds_of(observations), std::move(start));
}

std::optional<Regression> fit_power(Observations by_size, bool wants_constant) {
  if (by_size.back().size < least_spread * by_size.front().size) return std::nullopt;
  const std::size_t middle = by_size.size() / 2;
  const double unit = by_size[middle].size;
  const std::vector<double> start{std::log(median_of(seconds_of(by_size))), 1};
  Descent best = descend_power(by_size, unit, start);

  std::set<double> sizes;
  for (const Observation& observation : by_size) sizes.insert(observation.size);
  const bool has_constant = wants_constant && sizes.size() >= 4;
  if (has_constant) {
    // This loss has local minima. The second start takes the power from large tasks, and c from small ones.
    best.parameters.push_back(0);
    best = descend_power(by_size, unit, best.parameters);
    std::vector<double> by_ends = descend_power(by_size.subspan(middle), unit, start).parameters;
    by_ends.push_back(median_of(seconds_of(by_size.first(middle / 2))) / 2);
    if (Descent other = descend_power(by_size, unit, by_ends); other.loss < best.loss)
      best = std::move(other);
  }
  const std::vector<double>& found = best.parameters;
  return Regression{.form = has_constant ? Fit::power_plus_constant : Fit::power,
                    .a = std::exp(found[0] - found[1] * std::log(unit)),
                    .b = found[1],
                    .c = has_constant ? found[2] : 0};
}

std::optional<Regression> fit_linear(Observations observations) {
  const std::span<const Term> names = observations.back().terms;
  if (names.empty() || observations.size() <= names.size()) return std::nullopt;
  const auto formula = [&](std::span<const double> at, std::size_t point, std::span<double> slopes) {
    double sum = at[0];
    slopes[0] = 1;
    for (std::size_t i = 1; i < at.size(); ++i) {
      slopes[i] = observations[point].terms[i - 1].value;
      sum += at[i] * slopes[i];
    }
    return sum;
  };
  const std::vector<double> seconds = seconds_of(observations);
  std::vector<double> start(1 + names.size());
  start[0] = median_of(seconds);
  const std::vector<double> found = descend(formula, seconds, start).parameters;
  Regression regression{.form = Fit::linear, .c = found[0], .coefficients = {names.begin(), names.end()}};
  for (std::size_t i = 0; i < names.size(); ++i) regression.coefficients[i].value = found[i + 1];
  return regression;
}

std::vector<Observation> thinned(const std::vector<Observation>& all) {
  if (all.size() <= most_observations) return all;
  std::vector<Observation> some(most_observations);
  for (std::size_t i = 0; i < some.size(); ++i) some[i] = all[i * (all.size() - 1) / (some.size() - 1)];
  return some;
}

}  // namespace

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

std::optional<Regression> fit(Fit form, std::vector<Observation> observations) {
  if (form == Fit::none || observations.empty()) return std::nullopt;
  const std::span<const Term> terms = observations.back().terms;
  const bool is_linear = form == Fit::linear || (form == Fit::automatic && !terms.empty());
  std::erase_if(observations, [&](const Observation& one) {
    return one.seconds <= 0 || (is_linear ? !have_same_names(one.terms, terms) : one.size <= 0);
  });
  if (observations.empty()) return std::nullopt;
  std::ranges::stable_sort(observations, {}, &Observation::size);
  observations = thinned(observations);

  auto regression =
      is_linear ? fit_linear(observations) : fit_power(observations, form == Fit::power_plus_constant);
  if (!regression) return std::nullopt;
  std::vector<double> errors;
  for (const Observation& one : observations) {
    errors.push_back(std::abs(evaluate(*regression, one.size, one.terms) / one.seconds - 1));
    if (!std::isfinite(errors.back())) return std::nullopt;
  }
  regression->error = median_of(std::move(errors));
  return regression;
}

double evaluate(const Regression& regression, double size, std::span<const Term> terms) {
  if (regression.form != Fit::linear) return regression.a * std::pow(size, regression.b) + regression.c;
  if (!have_same_names(terms, regression.coefficients)) return NAN;
  double sum = regression.c;
  for (std::size_t i = 0; i < terms.size(); ++i) sum += regression.coefficients[i].value * terms[i].value;
  return sum;
}

}  // namespace orrery::models

double orrery::Regression::seconds(double size, const Terms& terms) const {
  return models::evaluate(*this, size, terms);
}
