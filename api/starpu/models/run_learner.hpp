#pragma once

#include "learner.hpp"
#include "runtime/instance.hpp"

namespace orrery::starpu {

/// A session's estimator is always a learner.
inline models::Learner& learner() {
  return static_cast<models::Learner&>(session().cost_model().estimator());
}

}  // namespace orrery::starpu
