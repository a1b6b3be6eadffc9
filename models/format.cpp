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

std::string format_model(std::span<const Record> records, const Outline& outline) {
  json model{{"version", format_version}, {"codelet", records.front().subject.codelet}};
  for (const auto& [hardware, curve] : outline) {
    json points = json::array();
    for (const auto [size, nanoseconds] : curve.points) points.push_back({size, nanoseconds});
    model["curves"][hardware] = {{"points", points}, {"femtoseconds", curve.femtoseconds}};
  }
  json history = json::array();
  for (const Record& record : records) history.push_back(format_record(record));
  // The library would sort the keys, and the history must come last.
  std::string head = text_of(model);
  head.pop_back();
  return head + R"(,"history":)" + text_of(history) + "}\n";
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

std::optional<std::pair<std::string, Outline>> parse_outline(std::istream& file) {
  using enum json::parse_event_t;
  const core::ClassicLocale classic;
  // Only an exception ends the parser early.
  struct AtHistory {};
  json head;
  std::string name;
  try {
    head = json::parse(file, [&](int depth, json::parse_event_t event, const json& parsed) {
      if (depth == 1 && event == key) name = parsed;
      if (name == "history") throw AtHistory{};
      if (depth == 1 && (event == value || event == object_end)) head[name] = parsed;
      return true;
    });
  } catch (const AtHistory&) {  // NOLINT(bugprone-empty-catch)
  }
  if (!head.contains("curves") || !head.contains("codelet") || head["version"] != format_version)
    return std::nullopt;
  const std::string codelet = head.at("codelet");
  Outline outline;
  for (const auto& [hardware, entry] : head.at("curves").items()) {
    core::Curve& curve = outline[hardware] = {.key = core::curve_key(codelet, hardware),
                                              .femtoseconds = entry.at("femtoseconds")};
    for (const json& point : entry.at("points")) curve.points.push_back({point.at(0), point.at(1)});
    require(!curve.points.empty() && std::ranges::is_sorted(curve.points, {}, &core::Curve::Point::size),
            "it has a curve without rising sizes");
  }
  return std::pair{codelet, std::move(outline)};
}

}  // namespace orrery::models
