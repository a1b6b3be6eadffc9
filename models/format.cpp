#include "format.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include <nlohmann/json.hpp>

#include "support/classic_locale.hpp"

namespace orrery::models {
namespace {

using nlohmann::json;

constexpr int format_version = 1;
/// In the order of `Fit`.
constexpr std::array<std::string_view, 5> fit_names{"automatic", "none", "power", "power_plus_constant",
                                                    "linear"};

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::runtime_error{otherwise};
}

std::string text_of(const json& value) { return value.dump(-1, ' ', false, json::error_handler_t::replace); }

Batch parse_batch(const json& entry) {
  Batch batch{entry.at("run"), entry.at("time"), entry.at("count"), entry.at("seconds")};
  require(!batch.seconds.empty() && std::ranges::min(batch.seconds) > 0,
          "it has a run without positive times");
  return batch;
}

Record parse_record(const std::string& codelet, const json& entry) {
  const auto* const fit = std::ranges::find(fit_names, entry.at("fit").get<std::string>());
  require(fit != fit_names.end(), "it has an unknown fit");
  Record record{.subject = {codelet, entry.at("hardware"), entry.at("variant"), entry.at("width")},
                .fit = static_cast<Fit>(fit - fit_names.begin()),
                .operand_bytes = entry.at("operand_bytes"),
                .flops = entry.at("flops"),
                .size = entry.at("size")};
  for (const json& term : entry.at("terms")) record.terms.push_back({term.at("name"), term.at("value")});
  for (const json& batch : entry.at("runs")) record.batches.push_back(parse_batch(batch));
  require(!record.batches.empty(), "it has an entry without runs");
  return record;
}

json format_record(const Record& record) {
  json terms = json::array();
  for (const auto& [name, value] : record.terms) terms.push_back({{"name", name}, {"value", value}});
  json runs = json::array();
  for (const auto& [run, time, count, seconds] : record.batches)
    runs.push_back({{"run", run}, {"time", time}, {"count", count}, {"seconds", seconds}});
  return {{"hardware", record.subject.hardware},
          {"variant", record.subject.variant},
          {"width", record.subject.width},
          {"fit", fit_names.at(static_cast<std::size_t>(record.fit))},
          {"operand_bytes", record.operand_bytes},
          {"flops", record.flops},
          {"size", record.size},
          {"terms", terms},
          {"runs", runs}};
}

}  // namespace

std::string format_model(std::span<const Record> records) {
  json model{{"version", format_version}, {"codelet", records.front().subject.codelet}};
  for (const Record& record : records) model["history"].push_back(format_record(record));
  return text_of(model) + '\n';
}

std::string as_stored(const std::string& name) { return json::parse(text_of(name)); }

std::vector<Record> parse_model(std::istream& file) {
  const core::ClassicLocale classic;
  const json model = json::parse(file);
  require(model.at("version") == format_version, "it is from a later release");
  const std::string codelet = model.at("codelet");
  std::vector<Record> records;
  for (const json& entry : model.at("history")) records.push_back(parse_record(codelet, entry));
  return records;
}

}  // namespace orrery::models
