#include "run_models.hpp"

#include <orrery/temporary_path.hpp>

#include "support/messages.hpp"

namespace orrery::api {

core::Calibration calibration_of(const Settings& chosen) {
  if (chosen.calibrate == "force") return core::Calibration::forced;
  return chosen.calibrate == "freeze" ? core::Calibration::frozen : core::Calibration::automatic;
}

RunModels::RunModels(const Settings& chosen) {
  if (chosen.home) store_.emplace(models::Store::folder_in(*chosen.home));
  models::Store::Loaded loaded = store_ ? store_->skim() : models::Store::Loaded{};
  load_trouble_ = std::move(loaded.trouble);
  const auto read = [store = store_, has_warned = !load_trouble_.empty()](std::string_view codelet) {
    auto [records, outlines, trouble] = store ? store->load(codelet) : models::Store::Loaded{};
    if (!trouble.empty() && !has_warned) core::warn(trouble);
    return records;
  };
  learner_ = std::make_shared<models::Learner>(loaded.records, calibration_of(chosen),
                                               models::Learner::Unread{std::move(loaded.outlines), read});
}

std::string RunModels::save() const {
  if (!store_) return {};
  const std::vector<models::Record> records = learner_->measured();
  if (records.empty()) return {};
  const detail::TemporaryPath draft{store_->new_draft()};
  return store_->save(records, draft.path());
}

}  // namespace orrery::api
