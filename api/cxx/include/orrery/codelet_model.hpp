#pragma once

#include <memory>
#include <optional>
#include <tuple>

#include <orrery/kernels.hpp>
#include <orrery/model.hpp>
#include <orrery/task.hpp>

namespace orrery::detail {

/// The type of `Codelet::model`, whose comment describes the fields.
template <class... Outlines>
struct CodeletModel {
  Fit fit = Fit::automatic;
  /// Tasks with different sizes have separate histories, even if their operands have the same shapes.
  Function<double, Outlines...> size = {};
  Function<Terms, Outlines...> terms = {};
  Function<std::optional<double>, const Worker&, int, Outlines...> cost = {};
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
