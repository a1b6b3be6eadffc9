#pragma once

#include <map>

#include "scheduling/work.hpp"

namespace orrery::starpu {

/// What the models know of a task, kept beyond its end. Cost functions are asked beforehand, through
/// `keep_cost`.
class FrozenWork final : detail::Model {
 public:
  explicit FrozenWork(const core::Work& work)
      : name_{work.name}, flops_{work.flops}, bytes_{work.operand_bytes.begin(), work.operand_bytes.end()} {
    size = work.size();
    if (work.model == nullptr) return;
    fit = work.model->fit;
    terms = work.model->terms;
  }

  std::optional<double> keep_cost(const core::Work& work, const Worker& worker, int variant) {
    if (work.model == nullptr) return std::nullopt;
    return costs_[{worker.kind, worker.ordinal, variant}] = work.model->cost(worker, variant);
  }

  core::Work thawed() const { return {name_, flops_, this, bytes_}; }

 private:
  std::optional<double> cost(const Worker& worker, int variant) const noexcept override {
    const auto found = costs_.find({worker.kind, worker.ordinal, variant});
    return found != costs_.end() ? found->second : std::nullopt;
  }

  std::string name_;
  double flops_;
  std::vector<std::uint64_t> bytes_;
  std::map<std::tuple<DeviceKind, int, int>, std::optional<double>> costs_;
};

}  // namespace orrery::starpu
