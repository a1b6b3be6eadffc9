#pragma once

#include <optional>
#include <span>
#include <vector>

#include <orrery/model_store.hpp>

namespace orrery::models {

/// The typical time of like tasks. It refers to their terms.
struct Observation {
  double size = 0;
  std::span<const Term> terms;
  double seconds = 0;
};

/// The lower of the two middle values, if there are two. There must be at least one.
double median_of(std::vector<double> values);

/// Nothing if the observations do not determine the form; `power_plus_constant` becomes `power` until there
/// are four sizes. A linear fit has the terms of the last observation, and leaves out those with others.
std::optional<Regression> fit(Fit form, std::vector<Observation> observations);

/// Not finite if the terms are not those of a linear fit.
double evaluate(const Regression& regression, double size, std::span<const Term> terms);

}  // namespace orrery::models
