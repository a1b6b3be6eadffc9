#include <fmt/format.h>

#include <cerrno>
#include <cmath>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <set>

#include <orrery/machine_description.hpp>

#include "support/classic_locale.hpp"

namespace orrery {
namespace {

using Json = nlohmann::json;
using Description = MachineDescription;

constexpr std::uintmax_t largest_file = 1 << 20;

/// One object of the file. It throws Error.
class Section {
 public:
  Section(const Json& json, std::string name, std::initializer_list<std::string_view> keys)
      : json_{json}, name_{std::move(name)} {
    if (!json.is_object())
      throw Error{fmt::format("{} must be an object with the keys {}", name_.empty() ? "it" : name_,
                              fmt::join(keys, ", "))};
    for (const auto& [key, value] : json.items()) {
      if (std::ranges::count(keys, key) == 0)
        throw Error{fmt::format("there is no key {:?}: use {}", path_of(key), fmt::join(keys, ", "))};
    }
  }

  std::optional<Section> section(const char* key, std::initializer_list<std::string_view> keys) const {
    if (!json_.contains(key)) return std::nullopt;
    return Section{json_[key], path_of(key), keys};
  }

  std::optional<std::string> text(const char* key) const {
    if (!json_.contains(key)) return std::nullopt;
    if (!json_[key].is_string()) throw Error{fmt::format("{} must be a string", path_of(key))};
    return json_[key].get<std::string>();
  }

  std::optional<int> count(const char* key, int least, int most) const {
    const auto value = number(key, 1, least, most);
    if (value && *value != std::floor(*value))
      throw Error{fmt::format("{} must be a whole number", path_of(key))};
    return value ? std::optional{static_cast<int>(*value)} : std::nullopt;
  }

  std::optional<double> number(const char* key, double unit, double least = 1e-3, double most = 1e7) const {
    if (!json_.contains(key)) return std::nullopt;
    const Json& value = json_[key];
    if (!value.is_number() || value.get<double>() < least || value.get<double>() > most)
      throw Error{fmt::format("{} must be a number from {} to {}", path_of(key), least, most)};
    return value.get<double>() * unit;
  }

  std::optional<std::size_t> memory() const {
    const auto bytes = number("memory_gib", 0x1p30);
    return bytes ? std::optional{static_cast<std::size_t>(*bytes)} : std::nullopt;
  }

  Description::Link link(const char* key) const {
    const auto found = section(key, {"latency_us", "gbytes_per_second"});
    if (!found) return {};
    return {found->number("latency_us", 1e-6, 0), found->number("gbytes_per_second", 1e9)};
  }

  void read_into(Description::Processor& processor, const char* unnamed) const {
    const auto model = text("model");
    processor.model = model.value_or(unnamed);
    processor.flops_per_second = number("gflops", 1e9);
    if (!model && !processor.flops_per_second) throw Error{fmt::format("{} needs a model or gflops", name_)};
  }

 private:
  std::string path_of(std::string_view key) const {
    return fmt::format("{}{}{}", name_, name_.empty() ? "" : ".", key);
  }

  const Json& json_;
  std::string name_;
};

Json parse(const std::filesystem::path& file) {
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(file, error);
  if (error) throw Error{error.message()};
  if (bytes > largest_file) throw Error{"it is larger than 1 MiB"};
  const std::unique_ptr<std::FILE, decltype([](std::FILE* open) { std::fclose(open); })> stream{
      std::fopen(file.c_str(), "r")};
  if (!stream) throw Error{std::generic_category().message(errno)};

  std::vector<std::set<std::string>> keys_seen;
  const auto refuse_repeats = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > 8) throw Error{"it is nested too deeply"};
    if (event == Json::parse_event_t::object_start) keys_seen.emplace_back();
    if (event == Json::parse_event_t::object_end) keys_seen.pop_back();
    if (event == Json::parse_event_t::key && !keys_seen.back().insert(parsed.get<std::string>()).second)
      throw Error{fmt::format("the key {:?} is given twice", parsed.get<std::string>())};
    return true;
  };
  try {
    const core::ClassicLocale classic;
    return Json::parse(stream.get(), refuse_repeats, true, true);
  } catch (const Json::exception& fault) {
    const std::string_view cause = fault.what();
    throw Error{fmt::format("it is not JSON in UTF-8: {:?}", cause.substr(cause.find(' ') + 1, 200))};
  }
}

Description describe(const Json& json) {
  const Section top{json, "", {"nodes", "ranks_per_node", "cores", "memory_gib", "cpu", "gpus", "network"}};
  const Description here = describe_this_machine({.cuda = 0, .opencl = 0});
  Description machine{.nodes = top.count("nodes", 1, 1 << 20),
                      .ranks_per_node = top.count("ranks_per_node", 1, Prediction::most_ranks).value_or(1),
                      .cores = top.count("cores", 1, 4096).value_or(here.cores),
                      .core = here.core,
                      .memory = top.memory(),
                      .network = top.link("network")};
  if (const auto cpu = top.section("cpu", {"model", "gflops"}))
    cpu->read_into(machine.core, "described core");
  const auto gpus = top.section("gpus", {"count", "model", "gflops", "memory_gib", "link"});
  const int count = gpus ? gpus->count("count", 0, 30).value_or(1) : 0;
  if (!gpus || count == 0) return machine;
  Description::Gpu gpu;
  gpu.memory = gpus->memory().value_or(0);
  gpu.link = gpus->link("link");
  gpus->read_into(gpu.processor, "described GPU");
  if (gpu.memory == 0) throw Error{"gpus needs memory_gib"};
  machine.gpus.assign(count, gpu);
  return machine;
}

}  // namespace

MachineDescription read_machine_file(const std::filesystem::path& file) {
  try {
    return describe(parse(file));
  } catch (const SettingError&) {
    throw;
  } catch (const Error& error) {
    throw SettingError{fmt::format("the machine file {:?}: {}", file.native(), error.what())};
  }
}

}  // namespace orrery
