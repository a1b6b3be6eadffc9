#include "report/analyse/tallies.hpp"

#include <map>
#include <numeric>

namespace orrery::report {
namespace {

struct Ratio {
  double sum = 0;
  double over = 0;

  void add(double numerator, double denominator) {
    sum += numerator;
    over += denominator;
  }
  double value() const { return over > 0 ? sum / over : 0; }
};

/// Two measures of speed, each as work over time.
struct Speed {
  Ratio flops;
  Ratio usual_time;  ///< A task's work is the mean time of its codelet, on all workers.

  bool is_told_by_flops() const { return flops.over >= usual_time.over / 2; }
};

double worker_time(const Node& task) { return task.cost * task.width; }

}  // namespace

std::vector<double> worker_weights(const Recording& recording, const Period& period) {
  const auto counts = [&](const Node& node) {
    return node.kind == NodeKind::task && period.meets(node.time);
  };
  std::vector<Ratio> mean_times(recording.texts.all().size());
  for (const Node& node : recording.nodes) {
    if (counts(node)) mean_times[node.name].add(worker_time(node), 1);
  }

  std::map<std::pair<TextId, TextId>, Speed> by_model;
  std::map<TextId, Speed> by_kind;
  for (const Node& node : recording.nodes) {
    if (!counts(node)) continue;
    const Worker& worker = recording.workers[node.worker];
    for (Speed* speed : {&by_model[{worker.kind, worker.model}], &by_kind[worker.kind]}) {
      if (node.flops > 0) speed->flops.add(node.flops, worker_time(node));
      speed->usual_time.add(mean_times[node.name].value(), worker_time(node));
    }
  }
  const bool by_flops =
      std::ranges::all_of(by_model, [](const auto& model) { return model.second.is_told_by_flops(); });

  std::vector<double> weights;
  for (const Worker& worker : recording.workers) {
    const auto model = by_model.find({worker.kind, worker.model});
    const Speed& speed = model != by_model.end() ? model->second : by_kind[worker.kind];
    weights.push_back((by_flops ? speed.flops : speed.usual_time).value());
  }
  if (std::reduce(weights.begin(), weights.end()) == 0) {
    // No task took any time, so nothing tells the workers apart.
    std::ranges::fill(weights, by_model.empty() ? 0 : 1);
  }
  const double total = std::reduce(weights.begin(), weights.end());
  for (double& weight : weights) weight = total > 0 ? weight / total : 0;
  return weights;
}

}  // namespace orrery::report
