// The model store, for programs that look into it. None of this needs starpu_init.
#include <cmath>
#include <fstream>
#include <numeric>

#include "format.hpp"
#include "models/model_state.hpp"
#include "models/run_learner.hpp"
#include "models/task_model.hpp"
#include "runtime/conf.hpp"
#include "store.hpp"
#include "support/classic_locale.hpp"

using namespace orrery;
using namespace orrery::starpu;

namespace {

std::filesystem::path store_folder() {
  core::Environment environment = core::process_environment();
  add_settings({}, environment);
  Settings settings;
  settings.home = core::read_settings({}, environment).home;
  return ModelStore{settings}.folder();
}

/// With what the present run has measured.
std::vector<StoredModel> all_models() {
  std::vector<models::Record> records = models::Store{store_folder()}.load().records;
  if (running() != nullptr) std::ranges::move(learner().measured(), std::back_inserter(records));
  return models::summarised(models::merged(std::move(records)));
}

std::optional<StoredModel> model_named(const char* symbol) {
  for (StoredModel& model : all_models()) {
    if (symbol != nullptr && model.name == symbol) return std::move(model);
  }
  return std::nullopt;
}

starpu_perfmodel_type type_of(const StoredModel& model) {
  const auto& fit = model.series.front().regression;
  if (!fit || fit->form == Fit::power) return STARPU_HISTORY_BASED;
  return fit->form == Fit::linear ? STARPU_MULTIPLE_REGRESSION_BASED : STARPU_NL_REGRESSION_BASED;
}

void adopt(const StoredModel& stored, starpu_perfmodel& model) {
  starpu_perfmodel_init(&model);
  if (model.type == STARPU_PERFMODEL_INVALID) model.type = type_of(stored);
  model.symbol = lasting_name(stored.name.c_str());
  model.is_loaded = 1;
  model.state->loaded = stored;
}

/// A model that was loaded stays as it was then.
std::vector<ModelSeries> series_of(const starpu_perfmodel& model) {
  if (model.is_loaded != 0 && model.state != nullptr) return model.state->loaded.series;
  return model_named(model.symbol).value_or(StoredModel{}).series;
}

std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    const bool is_markup = std::string_view{"<>&\""}.find(letter) != std::string_view::npos;
    result += is_markup ? "&#" + std::to_string(int{letter}) + ';' : std::string(1, letter);
  }
  return result;
}

void dump(FILE* output, const Regression& fit) {
  const double constant = fit.c * microseconds_per_second;
  const double factor = fit.a * microseconds_per_second;
  if (fit.form == Fit::power) {
    std::fprintf(output, "      <l_regression alpha=\"%e\" beta=\"%e\"/>\n", factor, fit.b);
  } else if (fit.form == Fit::power_plus_constant) {
    std::fprintf(output, "      <nl_regression a=\"%e\" b=\"%e\" c=\"%e\"/>\n", factor, fit.b, constant);
  } else {
    std::fprintf(output, "      <ml_regression constant=\"%e\">\n", constant);
    for (const auto& [name, seconds] : fit.coefficients) {
      std::fprintf(output, "        <monomial name=\"%s\" coef=\"%e\"/>\n", escaped(name).c_str(),
                   seconds * microseconds_per_second);
    }
    std::fputs("      </ml_regression>\n", output);
  }
}

void dump(FILE* output, const ModelPoint& point) {
  const auto samples = static_cast<double>(point.seconds.size());
  const double mean = std::reduce(point.seconds.begin(), point.seconds.end()) / samples;
  double variance = 0;
  for (const double seconds : point.seconds) variance += (seconds - mean) * (seconds - mean) / samples;
  std::fprintf(output,
               "      <entry size=\"%.0f\" flops=\"%e\" mean=\"%e\" deviation=\"%e\" nsample=\"%lu\"/>\n",
               point.size, point.flops, mean * microseconds_per_second,
               std::sqrt(variance) * microseconds_per_second, point.count);
}

}  // namespace

void starpu_perfmodel_initialize() {}
void starpu_perfmodel_free_sampling() {}

int starpu_perfmodel_load_symbol(const char* symbol, starpu_perfmodel* model) {
  return guarded([&] {
    const std::optional<StoredModel> stored = model_named(symbol);
    if (stored) adopt(*stored, *model);
    return stored ? 0 : 1;
  });
}

int starpu_perfmodel_load_file(const char* path, starpu_perfmodel* model) {
  try {
    std::ifstream file{path};
    adopt(models::summarised(models::merged(models::parse_model(file))).at(0), *model);
    return 0;
  } catch (const std::exception&) {
    return 1;
  }
}

int starpu_perfmodel_unload_model(starpu_perfmodel* model) { return starpu_perfmodel_deinit(model); }

void starpu_perfmodel_get_model_path(const char* symbol, char* path, size_t room) {
  guarded([&] {
    std::snprintf(path, room, "%s", models::Store{store_folder()}.file_of(symbol).value_or("").c_str());
  });
}

void starpu_perfmodel_directory(FILE* output) {
  guarded([&] { std::fprintf(output, "%s\n", store_folder().c_str()); });
}

int starpu_perfmodel_list(FILE* output) {
  for (const StoredModel& model : guarded(all_models)) std::fprintf(output, "%s\n", model.name.c_str());
  return 0;
}

int starpu_perfmodel_list_combs(FILE* output, starpu_perfmodel* model) {
  for (const ModelSeries& series : guarded([&] { return series_of(*model); }))
    std::fprintf(output, "%s, implementation %d, width %d\n", series.hardware.c_str(), series.variant,
                 series.width);
  return 0;
}

void starpu_perfmodel_dump_xml(FILE* output, starpu_perfmodel* model) {
  const orrery::core::ClassicLocale classic;
  guarded([&] {
    std::fprintf(output,
                 "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<perfmodel symbol=\"%s\" unit=\"us\">\n",
                 escaped(model->symbol != nullptr ? model->symbol : "").c_str());
    for (const ModelSeries& series : series_of(*model)) {
      std::fprintf(output, "  <combination>\n    <device model=\"%s\" ncores=\"%d\"/>\n",
                   escaped(series.hardware).c_str(), series.width);
      std::fprintf(output, "    <implementation id=\"%d\">\n", series.variant);
      if (series.regression) dump(output, *series.regression);
      for (const ModelPoint& point : series.points) dump(output, point);
      std::fputs("    </implementation>\n  </combination>\n", output);
    }
    std::fputs("</perfmodel>\n", output);
  });
}
