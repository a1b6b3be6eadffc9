// Sums and shares over the judged period.
#pragma once

#include "report/analyse/period.hpp"

namespace orrery::report {

struct TaskTally {
  std::size_t count = 0;
  double time = 0;
  double flops = 0;
  /// The mean time that a rank's program took to submit a task, not counting its waits.
  double submission_gap = 0;
};
TaskTally tally_tasks(const Recording& recording, const Period& period);

struct Link {
  int from = 0;
  int to = 0;
  std::size_t messages = 0;
  double bytes = 0;
  bool operator==(const Link&) const = default;
};
struct Traffic {
  std::vector<Link> links;  ///< Those in use, by sender and then receiver.
  std::size_t messages = 0;
  double bytes = 0;
  /// From when both ends were ready until the data had arrived.
  double median_transit = 0;
};
Traffic tally_traffic(const Recording& recording, const Period& period);

struct ActivityTally {
  std::size_t count = 0;
  double time = 0;
  double bytes = 0;
};
ActivityTally tally_activities(const Recording& recording, const Period& period, ActivityKind kind);

/// The tasks of one codelet on one model of worker. Failed tasks are left out.
struct KernelTally {
  TextId codelet = no_text;
  TextId hardware = no_text;
  std::size_t count = 0;
  double time = 0;
  double flops = 0;
  std::size_t predictions = 0;
  std::size_t calibrated = 0;
  double predicted_time = 0;
  /// Of |predicted - measured| / measured.
  double median_error = 0;
};
/// By falling time.
std::vector<KernelTally> tally_kernels(const Recording& recording, const Period& period);

/// Each worker's share of the machine, by the speed that its model showed: an idle core beside a busy GPU is
/// a small loss. A kind of worker that ran no task has none. They add up to 1, or all are 0.
std::vector<double> worker_weights(const Recording& recording, const Period& period);

}  // namespace orrery::report
