#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "learner.hpp"

namespace orrery::api {

/// The time that each task takes in a prediction, and what those times rest on.
class Paces {
 public:
  Paces(const std::vector<models::Record>& stored, std::span<const core::Hardware> hardware);

  /// By the model; else in proportion to the nearest size that has been measured; else by the hardware's
  /// rate.
  double seconds(const core::Node& task, const core::Hardware& hardware);
  /// As it has been measured, as far as it has.
  core::Link link(const core::Link& prior) { return learner_.predict(prior); }

  /// See `Prediction`.
  double unmeasured() const;
  std::vector<std::string> caveats() const;

 private:
  struct Use {
    double modelled = 0;
    double scaled = 0;
    double guessed = 0;
  };

  std::optional<double> scaled_seconds(const core::Work& work, const core::Hardware& hardware) const;

  models::Learner learner_;
  std::unordered_map<std::uint64_t, core::Curve> curves_;
  /// By hardware, and then by codelet.
  std::map<std::string, std::map<std::string, Use, std::less<>>> uses_;
  double all_seconds_ = 0;
};

}  // namespace orrery::api
