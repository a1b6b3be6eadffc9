#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "scheduling/estimator.hpp"

namespace orrery::core {

class ReplicaDirectory;

/// Puts the models to use on this rank's workers and links. Any thread may call it.
class CostModel {
 public:
  CostModel(std::span<const Hardware> workers, std::size_t cpus, const ReplicaDirectory& directory,
            std::shared_ptr<Estimator> estimator);

  std::span<const Hardware> workers() const { return workers_; }
  /// CPU workers come first; accelerator `d` is worker `cpus() + d`.
  std::size_t cpus() const { return cpus_; }
  /// The `Datum::weight` that the rank works off in a second: one for each core, or if its accelerators are
  /// more, for each of those.
  double capacity() const { return static_cast<double>(std::max(cpus_, workers_.size() - cpus_)); }
  Estimator& estimator() const { return *estimator_; }

  /// For the best of the variants that the worker may run.
  Estimate run(const Node& task, WorkerId worker, int width = 1) const;
  /// The variant to run now: one that is worth a measurement, or else the best.
  int choose_variant(const Node& task, WorkerId worker) const;
  /// Data that the task would take from another accelerator to write it counts `displaced_weight` times.
  double transfer_seconds(const Node& task, WorkerId worker, std::size_t displaced_weight = 1) const;

  const Link& upload(DeviceId device) const { return uploads_[device]; }
  const Link& download(DeviceId device) const { return downloads_[device]; }

 private:
  struct Choice {
    int variant = 0;
    Estimate estimate;
  };
  Choice best_variant(const Node& task, const Work& work, const Hardware& hardware, int width) const;

  std::span<const Hardware> workers_;
  std::size_t cpus_;
  const ReplicaDirectory& directory_;
  std::shared_ptr<Estimator> estimator_;
  std::vector<Link> uploads_;
  std::vector<Link> downloads_;
};

}  // namespace orrery::core
