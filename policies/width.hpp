#pragma once

#include <cstdint>

#include "scheduling/cost_model.hpp"

namespace orrery::policies {

/// The cores for a parallel task that names no width.
enum class Width : std::uint8_t {
  one,
  idle_share,  ///< The idle cores, shared with the tasks that wait.
  modelled,    ///< As many of those as the models say are worth it.
};

/// The fastest of 1, 2, 4, ... and `most`, where each step must gain a tenth. Once that rests on
/// measurements, a neighbour that does not gets a trial.
int modelled_width(const core::CostModel& cost_model, const core::Node& task, int most);

}  // namespace orrery::policies
