#include "run_models.hpp"

#include <orrery/temporary_path.hpp>

namespace orrery::api {

core::Calibration calibration_of(const Settings& chosen) {
  if (chosen.calibrate == "force") return core::Calibration::forced;
  return chosen.calibrate == "freeze" ? core::Calibration::frozen : core::Calibration::automatic;
}

RunModels::RunModels(const Settings& chosen) {
  if (chosen.home) store_.emplace(models::Store::folder_in(*chosen.home));
  models::Store::Loaded loaded = store_ ? store_->load() : models::Store::Loaded{};
  load_trouble_ = std::move(loaded.trouble);
  learner_ = std::make_shared<models::Learner>(loaded.records, calibration_of(chosen));
}

std::string RunModels::save() const {
  if (!store_) return {};
  const std::vector<models::Record> records = learner_->measured();
  if (records.empty()) return {};
  const detail::TemporaryPath draft{store_->new_draft()};
  return store_->save(records, draft.path());
}

}  // namespace orrery::api
