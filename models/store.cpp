#include "store.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>
#include <system_error>
#include <utility>

namespace orrery::models {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr int format_version = 1;

/// A codelet's name is the user's text, so only harmless letters of it reach the path.
std::string unique_file_name(std::string_view codelet) {
  std::string stem{codelet.substr(0, 64)};
  std::ranges::replace_if(stem, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  std::random_device random;
  return fmt::format("{}.{:08x}{:08x}.json", stem, random(), random());
}

std::vector<Record> parse(const json& model) {
  if (model.at("version") != format_version) throw std::runtime_error{"it is from another release"};
  std::vector<Record> records;
  for (const json& entry : model.at("history")) {
    records.push_back({model.at("codelet"), entry.at("hardware"), entry.at("operand_bytes"),
                       entry.at("flops"), entry.at("seconds")});
    if (std::ranges::any_of(records.back().seconds, [](double seconds) { return seconds < 0; })) {
      throw std::runtime_error{"it has a negative time"};
    }
  }
  return records;
}

/// Other jobs see the whole file or none of it.
void publish(const fs::path& path, const std::string& text) {
  const fs::path draft = fs::path{path} += ".draft";
  std::FILE* file = std::fopen(draft.c_str(), "wx");
  if (file == nullptr) throw std::system_error{errno, std::generic_category()};
  const bool written =
      std::fputs(text.c_str(), file) >= 0 && std::fflush(file) == 0 && fsync(fileno(file)) == 0;
  if (std::fclose(file) == 0 && written && std::rename(draft.c_str(), path.c_str()) == 0) return;
  const int cause = errno;
  std::error_code ignored;
  fs::remove(draft, ignored);
  // Over NFS, a rename may succeed and report failure.
  if (!fs::exists(path, ignored)) throw std::system_error{cause, std::generic_category()};
}

}  // namespace

Store::Loaded Store::load() {
  Loaded loaded;
  std::error_code error;
  for (fs::directory_iterator entry{folder_, error}; entry != fs::directory_iterator{};
       entry.increment(error)) {
    const fs::path& path = entry->path();
    if (path.extension() != ".json") continue;
    std::ifstream file{path};
    if (!file) continue;  // Another job has just replaced it.
    try {
      const std::vector<Record> records = parse(json::parse(file));
      if (!records.empty()) loaded_[records.front().codelet].push_back(path);
      loaded.records.insert(loaded.records.end(), records.begin(), records.end());
    } catch (const std::exception& cause) {
      loaded.trouble = fmt::format("ignoring the performance model {}: {}", path.string(), cause.what());
    }
  }
  return loaded;
}

std::string Store::save(const std::vector<Record>& records) {
  std::map<std::string, json> histories;
  for (const Record& record : records) {
    histories[record.codelet].push_back({{"hardware", record.hardware},
                                         {"operand_bytes", record.operand_bytes},
                                         {"flops", record.flops},
                                         {"seconds", record.seconds}});
  }
  try {
    for (const auto& [codelet, history] : histories) {
      fs::create_directories(folder_);
      const json model{{"version", format_version}, {"codelet", codelet}, {"history", history}};
      const fs::path path = folder_ / unique_file_name(codelet);
      publish(path, model.dump(-1, ' ', false, json::error_handler_t::replace) + '\n');
      std::error_code already_gone;
      for (const fs::path& merged : std::exchange(loaded_[codelet], {path})) fs::remove(merged, already_gone);
    }
  } catch (const std::system_error& error) {
    return fmt::format("cannot save performance models in {}: {}", folder_.string(), error.code().message());
  }
  return {};
}

}  // namespace orrery::models
