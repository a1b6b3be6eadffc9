#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "commands.hpp"
#include "io/input_error.hpp"
#include "io/output_file.hpp"
#include "models/phrases.hpp"
#include "models/views.hpp"

namespace orrery::cli {
namespace {

using Models = std::vector<StoredModel>;

/// By its name, or else by the way that `list` prints it. Null if there is none.
const StoredModel* find_model(const Models& models, const std::string& name) {
  auto found = std::ranges::find(models, name, &StoredModel::name);
  if (found == models.end())
    found = std::ranges::find(models, name, [](const StoredModel& model) { return printable(model.name); });
  return found != models.end() ? &*found : nullptr;
}

[[noreturn]] void refuse_unknown(const ModelStore& store, const Models& models, const std::string& name) {
  std::vector<std::string> names;
  for (const StoredModel& model : models) names.push_back(printable(model.name));
  throw io::InputError{
      fmt::format("there is no model '{}' in {}: {}", printable(name), printable(store.folder().native()),
                  names.empty() ? "it has none" : fmt::format("the models are {}", fmt::join(names, ", ")))};
}

void plot(const StoredModel& model, const std::optional<std::string>& output) {
  io::OutputFile file{output.value_or(plot_file_name(model.name))};
  file.write(model_as_svg(model));
  file.commit();
  // Only a name that the user does not know yet, since a given one may be standard output.
  if (!output) fmt::print("wrote {}\n", plot_file_name(model.name));
}

std::size_t reset_one(const ModelStore& store, const std::string& name) {
  // A model whose files are all damaged is not among those read.
  const Models models = store.read().models;
  const StoredModel* model = find_model(models, name);
  const std::size_t files = store.reset(model != nullptr ? model->name : name);
  if (files == 0 && model == nullptr) refuse_unknown(store, models, name);
  return files;
}

}  // namespace

void run_models(const Options& options) {
  const ModelStore store;
  if (options.models_action == ModelsAction::reset) {
    const std::size_t files = options.model ? reset_one(store, *options.model) : store.reset();
    fmt::print("removed {} file{} from {}\n", files, files == 1 ? "" : "s",
               printable(store.folder().native()));
    return;
  }
  const auto [models, trouble] = store.read();
  if (!trouble.empty()) fmt::print(stderr, "orrery: {}\n", trouble);
  if (options.models_action == ModelsAction::list)
    return fmt::print("{}", (options.json ? list_as_json : list_as_text)(store.folder(), models));

  const StoredModel* model = find_model(models, *options.model);
  if (model == nullptr) refuse_unknown(store, models, *options.model);
  if (options.models_action == ModelsAction::plot) return plot(*model, options.output);
  fmt::print("{}", options.json ? model_as_json(*model) : model_as_text(*model));
}

}  // namespace orrery::cli
