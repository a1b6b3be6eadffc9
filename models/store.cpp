#include "store.hpp"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <map>
#include <random>

#include <fmt/format.h>
#include <orrery/error.hpp>

#include "format.hpp"
#include "learner.hpp"

namespace orrery::models {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view finished = ".json";
constexpr std::string_view unfinished = ".draft";
/// An outline of fewer would take about as long to read as they do.
constexpr std::size_t fewest_records_outlined = 32;

/// A codelet's name is the user's text, so only harmless letters of it reach the path.
std::string prefix_of(std::string_view codelet) {
  std::string stem{codelet.substr(0, 64)};
  std::ranges::replace_if(
      stem, [](unsigned char letter) { return letter > 127 || std::isalnum(letter) == 0; }, '_');
  return (stem.empty() ? "_" : stem) + '.';
}

std::vector<fs::path> list(const fs::path& folder, std::string_view prefix, std::string_view extension) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry{folder, error}; entry != fs::directory_iterator{};
       entry.increment(error)) {
    const fs::path& path = entry->path();
    if (path.extension() == extension && path.filename().native().starts_with(prefix)) paths.push_back(path);
  }
  std::ranges::sort(paths);
  return paths;
}

struct ModelFile {
  fs::path path;
  std::vector<Record> records;
  std::string damage;  ///< Empty if it was read.
  /// With its codelet, in place of the records.
  std::optional<std::pair<std::string, Outline>> outline;
};

/// Nothing if another job has replaced it meanwhile.
std::optional<ModelFile> read(const fs::path& path, bool skims = false) {
  try {
    std::ifstream file{path};
    if (!file) throw std::system_error{errno, std::generic_category()};
    if (auto outline = skims ? parse_outline(file) : std::nullopt)
      return ModelFile{path, {}, {}, std::move(outline)};
    file.seekg(0);
    return ModelFile{path, parse_model(file), {}};
  } catch (const std::exception& cause) {
    std::error_code ignored;
    return fs::exists(path, ignored) ? std::optional{ModelFile{path, {}, cause.what()}} : std::nullopt;
  }
}

/// Other jobs see the whole file or none of it.
void publish(const fs::path& path, const std::string& text, const fs::path& draft) {
  std::FILE* file = std::fopen(draft.c_str(), "wxe");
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

void save_codelet(const fs::path& folder, std::vector<Record> records, const fs::path& draft) {
  const std::string codelet = records.front().subject.codelet;
  std::vector<fs::path> absorbed;
  for (const fs::path& path : list(folder, prefix_of(codelet), finished)) {
    std::optional<ModelFile> file = read(path);
    if (!file || file->records.empty() || file->records.front().subject.codelet != codelet) continue;
    std::ranges::move(file->records, std::back_inserter(records));
    absorbed.push_back(path);
  }
  records = merged(std::move(records));
  const auto all = [](std::string_view /*codelet*/, std::string_view /*hardware*/) { return true; };
  const Outline outline =
      records.size() >= fewest_records_outlined ? Learner{records}.outlines(all)[codelet] : Outline{};
  std::random_device random;
  publish(folder / fmt::format("{}{:08x}{:08x}{}", prefix_of(codelet), random(), random(), finished),
          format_model(records, outline), draft);
  std::error_code already_gone;
  for (const fs::path& path : absorbed) fs::remove(path, already_gone);
}

/// Those of killed jobs. The age is generous, since the hosts' clocks may differ.
void remove_stale_drafts(const fs::path& folder) {
  for (const fs::path& draft : list(folder, "", unfinished)) {
    std::error_code error;
    const auto written = fs::last_write_time(draft, error);
    if (!error && written < fs::file_time_type::clock::now() - std::chrono::days{1}) fs::remove(draft, error);
  }
}

}  // namespace

Store::Store(const fs::path& folder) {
  std::error_code no_working_folder;
  folder_ = fs::absolute(folder, no_working_folder);
}

Store::Loaded Store::load(std::string_view codelet) const {
  Loaded loaded = load(prefix_of(codelet), false);
  std::erase_if(loaded.records, [&](const Record& record) { return record.subject.codelet != codelet; });
  return loaded;
}

Store::Loaded Store::load(std::string_view prefix, bool skims) const {
  // A file that has vanished has a successor, which the next listing shows.
  constexpr int most_listings = 8;
  std::map<fs::path, ModelFile> files;
  bool has_vanished = true;
  for (int listing = 0; listing < most_listings && std::exchange(has_vanished, false); ++listing) {
    for (const fs::path& path : list(folder_, prefix, finished)) {
      if (files.contains(path)) continue;
      std::optional<ModelFile> file = read(path, skims);
      has_vanished |= !file;
      if (file) files.emplace(path, std::move(*file));
    }
  }

  std::vector<Record> records;
  Outlines outlines;
  std::vector<const ModelFile*> damaged;
  for (auto& [path, file] : files) {
    std::ranges::move(file.records, std::back_inserter(records));
    if (!file.damage.empty()) damaged.push_back(&file);
    if (!file.outline) continue;
    // Ranks that have saved at once leave several files, which have most of their records in common.
    for (auto& [hardware, curve] : file.outline->second) {
      if (core::Curve& kept = outlines[file.outline->first][hardware];
          curve.points.size() > kept.points.size())
        kept = std::move(curve);
    }
  }
  std::erase_if(records, [&](const Record& record) { return outlines.contains(record.subject.codelet); });
  Loaded loaded{merged(std::move(records)), std::move(outlines), {}};
  if (damaged.empty()) return loaded;
  loaded.trouble =
      fmt::format("ignoring the performance model {} ({}){}; `orrery models reset` clears the store",
                  damaged[0]->path.string(), damaged[0]->damage,
                  damaged.size() > 1 ? fmt::format(" and {} more", damaged.size() - 1) : "");
  return loaded;
}

fs::path Store::new_draft() const {
  std::random_device random;
  return folder_ / fmt::format("{:08x}{:08x}{}", random(), random(), unfinished);
}

std::string Store::save(const std::vector<Record>& records, const fs::path& draft) const {
  if (records.empty()) return {};
  std::map<std::string, std::vector<Record>> codelets;
  for (Record record : records) {
    record.subject.codelet = as_stored(record.subject.codelet);
    codelets[record.subject.codelet].push_back(std::move(record));
  }
  try {
    fs::create_directories(folder_);
    for (auto& [codelet, own] : codelets) save_codelet(folder_, std::move(own), draft);
  } catch (const std::system_error& error) {
    return fmt::format("cannot save performance models in {}: {}", folder_.string(), error.code().message());
  }
  remove_stale_drafts(folder_);
  return {};
}

std::optional<fs::path> Store::file_of(std::string_view codelet) const {
  for (const fs::path& path : list(folder_, prefix_of(codelet), finished)) {
    const std::optional<ModelFile> file = read(path);
    if (file && !file->records.empty() && file->records.front().subject.codelet == codelet) return path;
  }
  return std::nullopt;
}

std::size_t Store::reset(std::optional<std::string_view> codelet) const {
  const auto is_anothers = [&](const fs::path& path) {
    const std::optional<ModelFile> file = read(path);
    return file && !file->records.empty() && file->records.front().subject.codelet != codelet;
  };
  std::size_t removed = 0;
  for (const std::string_view extension : {finished, unfinished}) {
    for (const fs::path& path : list(folder_, codelet ? prefix_of(*codelet) : "", extension)) {
      if (codelet && is_anothers(path)) continue;
      std::error_code error;
      removed += fs::remove(path, error) ? 1 : 0;
      if (error) throw Error{fmt::format("cannot remove {}: {}", path.string(), error.message())};
    }
  }
  return removed;
}

}  // namespace orrery::models
