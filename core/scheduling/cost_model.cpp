#include "scheduling/cost_model.hpp"

#include <algorithm>

#include "memory/replica_directory.hpp"
#include "scheduling/eligibility.hpp"

namespace orrery::core {

CostModel::CostModel(std::span<const Hardware> workers, std::size_t cpus, const ReplicaDirectory& directory,
                     std::shared_ptr<Estimator> estimator)
    : workers_{workers}, cpus_{cpus}, directory_{directory}, estimator_{std::move(estimator)} {
  for (const Hardware& device : workers.subspan(cpus)) {
    uploads_.push_back(upload_link(device));
    downloads_.push_back(download_link(device));
  }
}

CostModel::Choice CostModel::best_variant(const Node& task, const Work& work, const Hardware& hardware,
                                          int width) const {
  if (task.has_run) return {task.variant, estimator_->predict(work, hardware, {task.variant, width})};
  std::optional<Choice> best;
  for (auto variant = next_variant(task, hardware.worker, 0); variant;
       variant = next_variant(task, hardware.worker, *variant + 1)) {
    const Estimate estimate = estimator_->predict(work, hardware, {*variant, width});
    const bool is_better =
        !best || (estimate.measured == best->estimate.measured ? estimate.seconds < best->estimate.seconds
                                                               : estimate.measured);
    if (is_better) best = {*variant, estimate};
  }
  return best ? *best : Choice{0, estimator_->predict(work, hardware, {0, width})};
}

Estimate CostModel::run(const Node& task, WorkerId worker, int width) const {
  return best_variant(task, Work{task}, workers_[index(worker)], width).estimate;
}

int CostModel::choose_variant(const Node& task, WorkerId worker) const {
  const Hardware& hardware = workers_[index(worker)];
  const int first = next_variant(task, hardware.worker, 0).value_or(0);
  if (!next_variant(task, hardware.worker, first + 1)) return first;

  const Work work{task};
  const Choice best = best_variant(task, work, hardware, task.width);
  if (!best.estimate.measured || estimator_->calibration() == Calibration::frozen) return best.variant;
  // A variant that the cost function calls much slower is not worth a trial.
  const double hope =
      std::max(best.estimate.seconds, 2 * prior_seconds(work, hardware, {best.variant, task.width}));
  for (std::optional variant = first; variant; variant = next_variant(task, hardware.worker, *variant + 1)) {
    const Estimate estimate = estimator_->predict(work, hardware, {*variant, task.width});
    if (!estimate.measured && (estimate.seconds <= hope || estimator_->calibration() == Calibration::forced))
      return *variant;
  }
  return best.variant;
}

double CostModel::transfer_seconds(const Node& task, WorkerId worker, std::size_t displaced_weight) const {
  if (uploads_.empty()) return 0;
  const auto device = index(worker) < cpus_ ? std::nullopt : std::optional{DeviceId{index(worker) - cpus_}};
  const auto cross = [&](const Link& link, std::size_t bytes) {
    return bytes == 0 ? 0 : estimator_->predict(link).seconds(bytes);
  };
  const auto missing = directory_.missing(task, device);
  return cross(download(missing.source), missing.to_download) +
         cross(upload(device.value_or(DeviceId{0})),
               missing.to_upload + (displaced_weight - 1) * missing.displaced);
}

}  // namespace orrery::core
