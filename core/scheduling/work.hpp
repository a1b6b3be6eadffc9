#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "device/device.hpp"
#include "node/node.hpp"

namespace orrery::core {

/// What the models know of a task. It must not outlive the task.
struct Work {
  explicit Work(const Node& task);
  /// Before submission, so by the sizes that the handles were created with.
  explicit Work(const detail::Task& task);
  Work(std::string_view codelet, double operations, const detail::Model* declared,
       std::span<const std::uint64_t> bytes);

  double bytes() const;
  /// The `n` of a regression: the codelet's own, else the nanoseconds that its cost function gives for a
  /// core, else the flops, else the bytes.
  double size() const;
  std::span<const Term> terms() const { return model != nullptr ? model->terms : std::span<const Term>{}; }

  std::string_view name;
  double flops;
  const detail::Model* model;
  SmallArray<std::uint64_t, 8> operand_bytes;
};

/// How a worker runs a task.
struct Way {
  int variant = 0;
  int width = 1;
};

/// The prediction before any measurement: the codelet's cost function, or else its flops or bytes over the
/// probed rates. It takes a parallel task to scale perfectly.
double prior_seconds(const Work& work, const Hardware& hardware, Way way);

/// The nearest integer, held to a range in which a few may be added.
std::int64_t saturated(double value);

std::uint64_t curve_key(std::string_view codelet, std::string_view hardware);

}  // namespace orrery::core
