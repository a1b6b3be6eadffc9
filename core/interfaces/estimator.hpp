#pragma once

#include "graph/node.hpp"
#include "interfaces/device.hpp"

namespace orrery::core {

/// Predicts how long a task takes. Any thread may call it.
class Estimator {
 public:
  virtual ~Estimator() = default;
  /// Always gives an answer, however little is known.
  virtual double predict(const Node& task, const Hardware& hardware) = 0;
  virtual void record(const Node& task, const Hardware& hardware, double seconds) = 0;
};

}  // namespace orrery::core
