#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <orrery/model.hpp>

#include "scheduling/estimator.hpp"

namespace orrery::models {

/// A prediction is the median of this many of the latest samples, so a run need keep no more.
inline constexpr std::size_t most_samples = 15;
/// These two bound the files, and the second also the memory of a program whose tasks all differ.
inline constexpr std::size_t most_batches = 16;
inline constexpr std::size_t most_points = 1024;

/// What one run measured of like tasks.
struct Batch {
  std::uint64_t run = 0;  ///< Random, so that a batch found in two files counts once.
  std::int64_t time = 0;  ///< When the run ended, in microseconds since 1970.
  std::uint64_t count = 0;
  std::vector<double> seconds;  ///< Typical times from all through the run, the newest last.

  bool operator==(const Batch&) const = default;
};

/// One implementation of a codelet on one model of hardware.
struct Subject {
  std::string codelet;
  std::string hardware;
  int variant = 0;
  int width = 1;

  auto operator<=>(const Subject&) const = default;
};

/// What like tasks have in common. It refers to the lists of a task or a record.
struct Footprint {
  std::span<const std::uint64_t> operand_bytes;
  double flops = 0;
  double size = 0;
  std::span<const Term> terms;

  std::uint64_t key() const;
};

/// The measurements of like tasks.
struct Record {
  Subject subject;
  Fit fit = Fit::automatic;
  std::vector<std::uint64_t> operand_bytes;
  double flops = 0;
  double size = 0;
  Terms terms;
  std::vector<Batch> batches;  ///< The newest last; never empty.

  Footprint footprint() const { return {operand_bytes, flops, size, terms}; }
  bool operator==(const Record&) const = default;
};

/// A codelet's curve for each model of hardware.
using Outline = std::map<std::string, core::Curve>;
/// By codelet.
using Outlines = std::map<std::string, Outline, std::less<>>;

/// Joins the records of like tasks, and drops the oldest of what is past the limits. The result is in the
/// order of subjects and then of sizes.
std::vector<Record> merged(std::vector<Record> records);

}  // namespace orrery::models
