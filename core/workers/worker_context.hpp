#pragma once

#include "data/failures.hpp"
#include "memory/memories.hpp"
#include "node/dispatcher.hpp"
#include "progress/progress_context.hpp"
#include "scheduling/cost_model.hpp"
#include "scheduling/scheduler.hpp"

namespace orrery::core {

class Recorder;

/// The parts of a rank's engine that its workers use. They outlive the workers.
struct WorkerContext {
  Dispatcher& dispatcher;
  Scheduler& scheduler;
  Memories& memories;
  Failures& failures;
  const CostModel& cost_model;
  ProgressContext& progress_context;
  /// Null unless statistics or a trace have been asked for.
  Recorder* recorder;

  double now() const { return progress_context.driver().now(); }
  const Worker& worker(WorkerId id) const { return cost_model.workers()[index(id)].worker; }
};

}  // namespace orrery::core
