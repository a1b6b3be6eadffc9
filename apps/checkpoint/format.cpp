#include "format.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <nlohmann/json.hpp>

#include <orrery/checkpoint.hpp>

#include "file.hpp"

namespace orrery::checkpoint {
namespace {

using Json = nlohmann::json;

Json to_binary(const std::string& bytes) { return Json::binary({bytes.begin(), bytes.end()}); }
std::string from_binary(const Json& json) { return {json.get_binary().begin(), json.get_binary().end()}; }

Json from_extent(const Extent& extent) { return {extent.offset, extent.bytes, extent.checksum}; }
Extent to_extent(const Json& json) { return {json.at(0), json.at(1), json.at(2)}; }

std::string pack(const Json& json) {
  std::string bytes;
  Json::to_msgpack(json, bytes);
  return bytes;
}

std::string checksum_line(std::string_view rest) {
  return fmt::format("{:016x}\n", checksum(std::as_bytes(std::span{rest})));
}

std::string version_line(int version) { return fmt::format("orrery-checkpoint {}\n", version); }

}  // namespace

std::string part_name(std::size_t rank) { return fmt::format("rank-{}", rank); }

std::uint64_t checksum(std::span<const std::byte> bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

Checksum::Checksum() : state_{XXH3_createState(), XXH3_freeState} {
  if (XXH3_64bits_reset(state_.get()) != XXH_OK) throw std::bad_alloc{};
}
void Checksum::add(std::span<const std::byte> bytes) {
  XXH3_64bits_update(state_.get(), bytes.data(), bytes.size());
}
std::uint64_t Checksum::value() const { return XXH3_64bits_digest(state_.get()); }

std::string encode(const std::vector<Record>& index) {
  Json json = Json::array();
  for (const Record& record : index) {
    json.push_back(Json::array(
        {to_binary(record.name), to_binary(record.shape), from_extent(record.data), to_binary(record.type)}));
    if (!record.place) continue;
    Json& axes = json.back().emplace_back(Json::array());
    for (const auto& [whole, offset, size, before, after] : *record.place)
      axes.push_back({whole, offset, size, before, after});
  }
  return pack(json);
}

std::vector<Record> decode_index(std::string_view bytes) {
  std::vector<Record> index;
  for (const Json& json : Json::from_msgpack(bytes)) {
    index.push_back({from_binary(json.at(0)), from_binary(json.at(1)), to_extent(json.at(2)),
                     json.size() > 3 ? from_binary(json.at(3)) : ""});
    if (json.size() <= 4) continue;
    Place& place = index.back().place.emplace();
    for (const Json& axis : json.at(4))
      place.push_back({axis.at(0), axis.at(1), axis.at(2), axis.at(3), axis.at(4)});
  }
  return index;
}

std::string encode(const Manifest& manifest) {
  Json json{{"problem", to_binary(manifest.problem)}, {"state", to_binary(manifest.state)}};
  for (const Extent& index : manifest.indexes) json["indexes"].push_back(from_extent(index));
  const std::string rest = version_line(format_version) + pack(json);
  return checksum_line(rest) + rest;
}

Manifest decode_manifest(std::string_view bytes) {
  // The checksum covers the version, so that damage is never taken for a later format.
  const std::string_view rest = bytes.substr(bytes.find('\n') + 1);
  if (!bytes.starts_with(checksum_line(rest))) throw Damage{"its manifest is missing or fails its checksum"};
  if (!rest.starts_with(version_line(1)) && !rest.starts_with(version_line(format_version))) {
    throw CheckpointError{fmt::format("it has the format '{}', and this Orrery reads only versions 1 to {}",
                                      rest.substr(0, rest.find('\n')), format_version)};
  }
  try {
    const Json json = Json::from_msgpack(rest.substr(rest.find('\n') + 1));
    Manifest manifest{from_binary(json.at("problem")), from_binary(json.at("state")), {}};
    for (const Json& index : json.at("indexes")) manifest.indexes.push_back(to_extent(index));
    return manifest;
  } catch (const Json::exception&) {
    throw Damage{"its manifest is malformed"};
  }
}

}  // namespace orrery::checkpoint
