#include "settings/table.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <locale>
#include <variant>

#include <orrery/error.hpp>

namespace orrery::core {
namespace {

struct Count {
  std::optional<int> Settings::* field;
  int least;
  int most;

  int parse(std::string_view name, std::string_view text) const {
    int value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size() || value < least || value > most) {
      throw SettingError{
          fmt::format("{}={:?} is not allowed: use a whole number from {} to {}", name, text, least, most)};
    }
    return value;
  }
};

struct Size {
  std::optional<std::size_t> Settings::* field;

  /// A number of bytes, or of K, M, G or T, each 1024 times the last, with or without "B" or "iB".
  static std::size_t parse(std::string_view name, std::string_view text) {
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    std::string unit{end, text.data() + text.size()};
    std::erase(unit, ' ');
    std::ranges::transform(unit, unit.begin(),
                           [](char letter) { return std::toupper(letter, std::locale::classic()); });
    if (const auto power = std::string_view{"KMGT"}.find(unit[0]); power != std::string_view::npos) {
      value = std::ldexp(value, 10 * static_cast<int>(power + 1));
      unit.erase(0, unit.substr(1) == "IB" ? 2 : 1);
    }
    if (error != std::errc{} || !(unit.empty() || unit == "B") || !(value >= 1 && value < 0x1p62)) {
      throw SettingError{
          fmt::format("{}={:?} is not allowed: use a size such as 4096, 150M or 1.5G", name, text)};
    }
    return static_cast<std::size_t>(value);
  }
};

struct Text {
  std::optional<std::string> Settings::* field;

  static std::string parse(std::string_view /*name*/, std::string_view text) { return std::string{text}; }
};

struct Choice {
  std::optional<std::string> Settings::* field;
  std::array<std::string_view, 3> allowed;

  std::string parse(std::string_view name, std::string_view text) const {
    if (std::ranges::find(allowed, text) != allowed.end()) return std::string{text};
    throw SettingError{
        fmt::format("{}={:?} is not allowed: use one of {}", name, text, fmt::join(allowed, ", "))};
  }
};

struct Row {
  std::string_view name;
  std::variant<Count, Size, Text, Choice> type;
  std::string_view meaning;
};

constexpr std::array table{
    Row{"ORRERY_CPUS", Count{&Settings::cpus, 0, 4096}, "CPU workers of a rank"},
    Row{"ORRERY_CUDA", Count{&Settings::cuda, 0, 4096}, "CUDA devices of a rank"},
    Row{"ORRERY_OPENCL", Count{&Settings::opencl, 0, 4096}, "OpenCL devices of a rank"},
    Row{"ORRERY_OPENCL_CPU", Count{&Settings::opencl_cpu, 0, 1}, "whether OpenCL devices may be CPUs"},
    Row{"ORRERY_SHARE_GPUS", Count{&Settings::share_gpus, 0, 1}, "whether ranks share GPUs that are too few"},
    Row{"ORRERY_DEVICE_MEMORY", Size{&Settings::device_memory}, "most data on each accelerator"},
    Row{"ORRERY_STREAMS", Count{&Settings::streams, 1, 32}, "kernels that an accelerator runs at once"},
    Row{"ORRERY_HOST_MEMORY", Size{&Settings::host_memory}, "most data in a rank's host memory"},
    Row{"ORRERY_SPILL_DIR", Text{&Settings::spill_dir}, "folder for data past the host's limit"},
    Row{"ORRERY_POLICY", Text{&Settings::policy}, "scheduling policy"},
    Row{"ORRERY_HOME", Text{&Settings::home}, "folder of the performance models"},
    Row{"ORRERY_CALIBRATE", Choice{&Settings::calibrate, {"auto", "force", "freeze"}},
        "whether the performance models learn"},
    Row{"ORRERY_WINDOW", Count{&Settings::window, 1, 1 << 30}, "unfinished tasks at which submission waits"},
    Row{"ORRERY_REMOTE_CACHE", Size{&Settings::remote_cache}, "most copies of other ranks' data on a rank"},
    Row{"ORRERY_DEVICE_BUFFERS", Choice{&Settings::device_buffers, {"auto", "direct", "staged"}},
        "whether MPI is given GPU memory"},
    Row{"ORRERY_SHARED_MEMORY", Count{&Settings::shared_memory, 0, 1},
        "whether ranks of one host share memory"},
    Row{"ORRERY_STEALING", Count{&Settings::stealing, 0, 1}, "whether idle ranks steal any_rank tasks"},
    Row{"ORRERY_STALL_ABORT", Count{&Settings::stall_abort, 1, 1 << 30},
        "seconds of a stall that end the job"},
    Row{"ORRERY_BIND", Count{&Settings::bind, 0, 1}, "whether workers are bound to cores"},
    Row{"ORRERY_QUIET", Count{&Settings::quiet, 0, 1}, "whether advice at start is left out"},
    Row{"ORRERY_TRACE", Text{&Settings::trace}, "file for a trace of the run"},
    Row{"ORRERY_STATS", Count{&Settings::stats, 0, 1}, "whether a summary is printed at the end"},
    Row{"ORRERY_PREDICT", Text{&Settings::predict}, "machine on which the run is predicted instead"},
};

}  // namespace

std::optional<std::string_view> lookup(const Environment& environment, std::string_view name) {
  constexpr std::string_view blanks = " \t\r";
  for (std::string_view entry : environment) {
    if (!entry.starts_with(name) || !entry.substr(name.size()).starts_with('=')) continue;
    const auto first = entry.find_first_not_of(blanks, name.size() + 1);
    if (first == std::string_view::npos) break;
    return entry.substr(first, entry.find_last_not_of(blanks) + 1 - first);
  }
  return std::nullopt;
}

Environment process_environment() {
  Environment entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

Settings read_settings(const Settings& program, const Environment& environment) {
  Settings settings{.policies = program.policies};
  for (const Row& row : table) {
    const auto read = [&](const auto& type) {
      if (const auto& given = program.*type.field) {
        settings.*type.field = type.parse(row.name, fmt::to_string(*given));
      } else if (const auto text = lookup(environment, row.name)) {
        settings.*type.field = type.parse(row.name, *text);
      }
    };
    std::visit(read, row.type);
  }
  return settings;
}

std::optional<std::string> default_home(const Environment& environment) {
  if (const auto cache = lookup(environment, "XDG_CACHE_HOME")) return fmt::format("{}/orrery", *cache);
  if (const auto home = lookup(environment, "HOME")) return fmt::format("{}/.cache/orrery", *home);
  return std::nullopt;
}

std::vector<std::string> unknown_settings(const Environment& environment) {
  std::vector<std::string> unknown;
  for (const std::string& entry : environment) {
    std::string name = entry.substr(0, entry.find('='));
    // The ScaLAPACK library reads these before it starts a runtime.
    if (name == "ORRERY_SCALAPACK_MIN_N" || name == "ORRERY_SCALAPACK_WAIT" ||
        name == "ORRERY_SCALAPACK_TABLE")
      continue;
    if (name.starts_with("ORRERY_") && std::ranges::find(table, name, &Row::name) == table.end()) {
      unknown.push_back(std::move(name));
    }
  }
  return unknown;
}

std::vector<std::string_view> setting_names() {
  std::vector<std::string_view> names(table.size());
  std::ranges::transform(table, names.begin(), &Row::name);
  return names;
}

std::vector<SettingInForce> describe_settings(const Settings& chosen, const Settings& program,
                                              const Environment& environment) {
  std::vector<SettingInForce> rows;
  for (const Row& row : table) {
    const auto describe = [&](const auto& type) {
      const auto& value = chosen.*type.field;
      const char* source = lookup(environment, row.name) ? "environment" : "default";
      rows.push_back({.name = std::string{row.name},
                      .value = value ? fmt::to_string(*value) : "none",
                      .source = program.*type.field ? "program" : source,
                      .meaning = std::string{row.meaning}});
    };
    std::visit(describe, row.type);
  }
  return rows;
}

}  // namespace orrery::core
