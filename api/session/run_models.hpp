#pragma once

#include <memory>
#include <optional>
#include <string>

#include <orrery/settings.hpp>

#include "learner.hpp"
#include "store.hpp"

namespace orrery::api {

core::Calibration calibration_of(const Settings& chosen);

/// A run's models, from the store and back to it.
class RunModels {
 public:
  /// With no home in the settings, nothing is stored.
  explicit RunModels(const Settings& chosen);
  /// Models that others share, and that are not stored.
  explicit RunModels(std::shared_ptr<models::Learner> learner) : learner_{std::move(learner)} {}

  const std::shared_ptr<models::Learner>& learner() const { return learner_; }

  // Each of these is a warning, or empty.
  const std::string& load_trouble() const { return load_trouble_; }
  std::string save() const;

 private:
  std::optional<models::Store> store_;
  std::string load_trouble_;
  std::shared_ptr<models::Learner> learner_;
};

}  // namespace orrery::api
