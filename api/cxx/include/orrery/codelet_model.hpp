#pragma once

#include <memory>
#include <optional>
#include <tuple>

#include <orrery/kernels.hpp>
#include <orrery/model.hpp>
#include <orrery/task.hpp>

namespace orrery::detail {

/// What a codelet may say of its times. Each function is given the task's arguments, as `flops` is.
template <class... Outlines>
struct CodeletModel {
  Fit fit = Fit::automatic;
  /// The `n` of a power law, and what tells tasks apart whose operands are alike.
  Function<double, Outlines...> size = {};
  Function<Terms, Outlines...> terms = {};
  /// The seconds for that variant on that worker, until there are measurements. Any thread may call it.
  Function<std::optional<double>, const Worker&, int, Outlines...> cost = {};
  /// Likewise, on one core of the rank. Other hardware is taken to be faster by the ratio of the flop rates.
  Function<double, Outlines...> common_cost = {};

  constexpr bool is_declared() const {
    return fit != Fit::automatic || size.pointer != nullptr || terms.pointer != nullptr ||
           cost.pointer != nullptr || common_cost.pointer != nullptr;
  }

  std::unique_ptr<const Model> of_task(const Outlines&... outlines) const {
    auto model = std::make_unique<Applied>(cost, outlines...);
    model->fit = fit;
    if (size.pointer != nullptr) model->size = size.pointer(outlines...);
    if (terms.pointer != nullptr) model->terms = terms.pointer(outlines...);
    if (common_cost.pointer != nullptr) model->common_cost = common_cost.pointer(outlines...);
    return model;
  }

 private:
  struct Applied final : Model {
    Applied(decltype(CodeletModel::cost) declared, const Outlines&... outlines)
        : function{declared}, arguments{outlines...} {}

    decltype(CodeletModel::cost) function;
    std::tuple<Outlines...> arguments;

    std::optional<double> cost(const Worker& worker, int variant) const noexcept override {
      if (function.pointer == nullptr) return std::nullopt;
      try {
        return std::apply([&](const auto&... all) { return function.pointer(worker, variant, all...); },
                          arguments);
      } catch (...) {
        return std::nullopt;
      }
    }
  };
};

}  // namespace orrery::detail
