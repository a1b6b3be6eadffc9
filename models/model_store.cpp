#include <algorithm>

#include <orrery/error.hpp>
#include <orrery/model_store.hpp>

#include "series.hpp"
#include "settings/table.hpp"
#include "store.hpp"

namespace orrery {
namespace {

using models::Record;

std::filesystem::path home_of(const Settings& settings) {
  const core::Environment environment = core::process_environment();
  auto home = core::read_settings(settings, environment).home;
  if (!home) home = core::default_home(environment);
  if (!home) throw SettingError{"there is no folder for performance models: set ORRERY_HOME"};
  return *home;
}

ModelPoint point_of(const Record& record) {
  ModelPoint point{record.operand_bytes, record.flops, record.size, record.terms};
  for (const models::Batch& batch : record.batches) {
    point.count += batch.count;
    point.seconds.insert(point.seconds.end(), batch.seconds.begin(), batch.seconds.end());
  }
  const auto latest = std::span{point.seconds}.last(std::min(point.seconds.size(), models::most_samples));
  point.median = models::median_of({latest.begin(), latest.end()});
  return point;
}

ModelSeries series_of(std::span<const Record> records) {
  const models::Subject& subject = records.front().subject;
  ModelSeries shown{subject.hardware, subject.variant, subject.width};
  models::Series series{subject};
  for (const Record& record : records) {
    shown.points.push_back(point_of(record));
    series.restore(record);
  }
  shown.regression = series.regression();
  return shown;
}

}  // namespace

std::vector<StoredModel> models::summarised(const std::vector<Record>& records) {
  std::vector<StoredModel> all;
  for (auto first = records.begin(); first != records.end();) {
    const auto end = std::ranges::upper_bound(first, records.end(), first->subject, {}, &Record::subject);
    if (all.empty() || all.back().name != first->subject.codelet) all.push_back({first->subject.codelet});
    all.back().series.push_back(series_of({first, end}));
    first = end;
  }
  return all;
}

ModelStore::ModelStore(const Settings& settings) : folder_{models::Store::folder_in(home_of(settings))} {}

ModelStore::Contents ModelStore::read() const {
  const models::Store::Loaded loaded = models::Store{folder_}.load();
  return {models::summarised(loaded.records), loaded.trouble};
}

std::size_t ModelStore::reset(std::optional<std::string_view> name) const {
  return models::Store{folder_}.reset(name);
}

}  // namespace orrery
