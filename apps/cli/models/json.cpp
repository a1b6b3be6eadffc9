#include <nlohmann/json.hpp>

#include "models/phrases.hpp"
#include "models/views.hpp"

namespace orrery::cli {
namespace {

using Json = nlohmann::ordered_json;

/// In ASCII, so that no name can steer a terminal.
std::string as_line(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n';
}

Json json_of(const Terms& terms) {
  Json json = Json::array();
  for (const Term& term : terms) json.push_back({{"name", term.name}, {"value", term.value}});
  return json;
}

Json json_of(const std::optional<Regression>& fit) {
  if (!fit) return nullptr;
  if (fit->form == Fit::linear) {
    return {{"form", "linear"},
            {"c", fit->c},
            {"coefficients", json_of(fit->coefficients)},
            {"error", fit->error}};
  }
  const char* form = fit->form == Fit::power ? "power" : "power_plus_constant";
  return {{"form", form}, {"a", fit->a}, {"b", fit->b}, {"c", fit->c}, {"error", fit->error}};
}

Json json_of(const ModelPoint& point, const std::optional<Regression>& fit) {
  return {{"size", point.size},
          {"flops", point.flops},
          {"operand_bytes", point.operand_bytes},
          {"terms", json_of(point.terms)},
          {"count", point.count},
          {"median", point.median},
          {"fitted", fit ? Json(fit->seconds(point.size, point.terms)) : Json()},
          {"seconds", point.seconds}};
}

enum class Points : std::uint8_t { left_out, given };

Json json_of(const StoredModel& model, Points points) {
  Json all = Json::array();
  for (const ModelSeries& series : model.series) {
    Json& json = all.emplace_back(Json{{"hardware", series.hardware},
                                       {"variant", series.variant},
                                       {"width", series.width},
                                       {"count", measurements(series)},
                                       {"fit", json_of(series.regression)}});
    if (points == Points::left_out) continue;
    for (const ModelPoint& point : series.points) json["points"].push_back(json_of(point, series.regression));
  }
  return {{"name", model.name}, {"series", all}};
}

}  // namespace

std::string list_as_json(const std::filesystem::path& folder, const std::vector<StoredModel>& models) {
  Json all = Json::array();
  for (const StoredModel& model : models) all.push_back(json_of(model, Points::left_out));
  return as_line({{"folder", folder.native()}, {"models", all}});
}

std::string model_as_json(const StoredModel& model) { return as_line(json_of(model, Points::given)); }

}  // namespace orrery::cli
