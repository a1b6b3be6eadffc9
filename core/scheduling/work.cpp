#include "scheduling/work.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "data/datum.hpp"
#include "support/hash.hpp"

namespace orrery::core {
namespace {

bool is_an_amount(std::optional<double> value) { return value && std::isfinite(*value) && *value >= 0; }

std::optional<double> declared_seconds(const detail::Model& model, const Hardware& hardware, int variant) {
  if (const auto own = model.cost(hardware.worker, variant); is_an_amount(own)) return own;
  if (!is_an_amount(model.common_cost)) return std::nullopt;
  return *model.common_cost * hardware.reference_flops_per_second / hardware.flops_per_second;
}

}  // namespace

Work::Work(const Node& task) : name{task.name}, flops{task.flops}, model{task.model.get()} {
  operand_bytes.reset(task.operands.size());
  std::ranges::transform(task.operands, operand_bytes.begin(),
                         [](const Operand& operand) { return operand.datum->bytes; });
}

Work::Work(const detail::Task& task)
    : name{task.name}, flops{task.flops}, model{task.model != nullptr ? task.model->get() : nullptr} {
  operand_bytes.reset(task.accesses.size());
  std::ranges::transform(task.accesses, operand_bytes.begin(),
                         [](const Access& access) { return access.datum->layout->declared_bytes(); });
}

Work::Work(std::string_view codelet, double operations, const detail::Model* declared,
           std::span<const std::uint64_t> bytes)
    : name{codelet}, flops{operations}, model{declared} {
  operand_bytes.reset(bytes.size());
  std::ranges::copy(bytes, operand_bytes.begin());
}

double Work::bytes() const { return std::accumulate(operand_bytes.begin(), operand_bytes.end(), 0.0); }

double Work::size() const {
  if (model != nullptr) {
    if (is_an_amount(model->size)) return *model->size;
    // Tasks that differ only in a value must not share a history, if their cost function tells them apart.
    const auto seconds = model->common_cost ? model->common_cost : model->cost(Worker{}, 0);
    if (is_an_amount(seconds)) return *seconds * 1e9;
  }
  return flops > 0 ? flops : bytes();
}

double prior_seconds(const Work& work, const Hardware& hardware, Way way) {
  if (work.model != nullptr) {
    if (const auto seconds = declared_seconds(*work.model, hardware, way.variant))
      return *seconds / way.width;
  }
  const double moving = work.bytes() / hardware.memory_bytes_per_second;
  const double computing = work.flops / hardware.flops_per_second;
  return hardware.task_latency * way.width +
         std::max(moving, is_an_amount(computing) ? computing : 0) / way.width;
}

std::int64_t saturated(double value) {
  constexpr double limit = 0x1p60;
  return std::isnan(value) ? 0 : std::llround(std::clamp(value, -limit, limit));
}

std::uint64_t curve_key(std::string_view codelet, std::string_view hardware) {
  return Hash{}.add(codelet).add(codelet.size()).add(hardware).value();
}

}  // namespace orrery::core
