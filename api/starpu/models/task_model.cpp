#include "models/task_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/handle.hpp"
#include "descriptors/architectures.hpp"
#include "models/model_state.hpp"

namespace orrery::starpu {
namespace {

Fit fit_of(const starpu_perfmodel& model) {
  switch (model.type) {
    case STARPU_PER_WORKER:
    case STARPU_PER_ARCH:
    case STARPU_COMMON: return Fit::declared;
    case STARPU_REGRESSION_BASED: return Fit::power;
    case STARPU_NL_REGRESSION_BASED: return Fit::power_plus_constant;
    case STARPU_MULTIPLE_REGRESSION_BASED: return model.ncombinations > 0 ? Fit::linear : Fit::none;
    default: return model.footprint != nullptr ? Fit::none : Fit::automatic;
  }
}

std::string parameter_name(const starpu_perfmodel& model, unsigned parameter) {
  return model.parameters_names != nullptr ? model.parameters_names[parameter]
                                           : fmt::format("p{}", parameter);
}

/// Such as M^2*N.
Term product(const starpu_perfmodel& model, const unsigned* exponents, std::span<const double> values) {
  Term term{.value = 1};
  for (unsigned i = 0; i < values.size(); ++i) {
    if (exponents[i] == 0) continue;
    if (!term.name.empty()) term.name += '*';
    term.name += parameter_name(model, i);
    if (exponents[i] > 1) term.name += fmt::format("^{}", exponents[i]);
    term.value *= std::pow(values[i], exponents[i]);
  }
  return term;
}

bool has_parameters(const starpu_perfmodel& model) {
  return model.type == STARPU_MULTIPLE_REGRESSION_BASED && model.parameters != nullptr;
}

bool is_at_home(const Buffer& buffer) { return starpu_data_get_home_node(buffer.handle) == STARPU_MAIN_RAM; }

}  // namespace

TaskModel::TaskModel(const starpu_perfmodel& model, starpu_task& task) : model_{model}, task_{task} {
  fit = fit_of(model);
}

bool TaskModel::adds_anything(const starpu_perfmodel& model) {
  return &model != &starpu_perfmodel_nop &&
         (fit_of(model) != Fit::automatic || model.state != nullptr || model.size_base != nullptr ||
          model.cost_function != nullptr || model.arch_cost_function != nullptr ||
          model.worker_cost_function != nullptr);
}

double TaskModel::chosen_size() const {
  if (const auto own = model_.state != nullptr ? model_.state->size_of(task_) : std::nullopt)
    return static_cast<double>(*own);
  if (model_.size_base != nullptr) return static_cast<double>(model_.size_base(&task_, 0));
  // As for a task that has no model, so that the two share their measurements.
  if (fit == Fit::automatic && task_.flops > 0) return task_.flops;
  double bytes = 0;
  for (const Buffer buffer : buffers_of(task_)) bytes += static_cast<double>(datum_of(buffer.handle).bytes);
  return bytes;
}

void TaskModel::describe() {
  size = chosen_size();
  if (fit == Fit::none && model_.footprint != nullptr)
    terms = {{"footprint", static_cast<double>(model_.footprint(&task_))}};

  if (!has_parameters(model_) || !std::ranges::all_of(buffers_of(task_), is_at_home)) return;
  void** interfaces = ORRERY_STARPU_ARRAY(&task_, interfaces);
  if (interfaces == task_.interfaces && buffer_count(task_) > STARPU_NMAXBUFS) return;
  for (const Buffer buffer : buffers_of(task_))
    interfaces[buffer.index] = starpu_data_get_interface_on_node(buffer.handle, STARPU_MAIN_RAM);
  read_parameters();
}

void TaskModel::describe_with_operands() {
  if (has_parameters(model_) && terms.empty()) read_parameters();
}

void TaskModel::read_parameters() {
  std::vector<double> values(model_.nparameters);
  model_.parameters(&task_, values.data());
  terms.clear();
  for (const unsigned* exponents : std::span{model_.combinations, model_.ncombinations})
    terms.push_back(product(model_, exponents, values));
  for (unsigned i = 0; model_.ncombinations == 0 && i < values.size(); ++i)
    terms.push_back({parameter_name(model_, i), values[i]});
}

std::optional<double> TaskModel::cost(const Worker& worker, int variant) const noexcept {
  const int id = id_of(worker);
  if (model_.worker_cost_function != nullptr)
    return model_.worker_cost_function(&task_, id, variant) / microseconds_per_second;
  starpu_perfmodel_device device = device_of(id);
  starpu_perfmodel_arch arch{1, &device};
  return cost(arch, variant);
}

std::optional<double> TaskModel::cost(starpu_perfmodel_arch& arch, unsigned implementation) const {
  auto function = model_.arch_cost_function;
  if (function == nullptr && model_.state != nullptr)
    function = model_.state->find(arch, implementation).cost_function;
  if (function != nullptr) return function(&task_, &arch, implementation) / microseconds_per_second;
  if (model_.cost_function == nullptr) return std::nullopt;
  return model_.cost_function(&task_, implementation) / starpu_worker_get_relative_speedup(&arch) /
         microseconds_per_second;
}

}  // namespace orrery::starpu
