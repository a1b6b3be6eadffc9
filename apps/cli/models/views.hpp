// The forms in which `orrery models` shows stored models. Each result is a whole document.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <orrery/model_store.hpp>

namespace orrery::cli {

std::string list_as_text(const std::filesystem::path& folder, const std::vector<StoredModel>& models);
std::string list_as_json(const std::filesystem::path& folder, const std::vector<StoredModel>& models);

std::string model_as_text(const StoredModel& model);
std::string model_as_json(const StoredModel& model);
std::string model_as_svg(const StoredModel& model);

}  // namespace orrery::cli
