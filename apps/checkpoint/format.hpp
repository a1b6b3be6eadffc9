// What is in a checkpoint's files; see docs/checkpoints.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

struct XXH3_state_s;

namespace orrery::checkpoint {

constexpr int format_version = 2;
constexpr const char* manifest_name = "manifest";
std::string part_name(std::size_t rank);

/// Some bytes of a rank's file.
struct Extent {
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  std::uint64_t checksum = 0;
};

/// Where a part lies along one axis of its whole. The last four are as in `Cut`, but count from the whole.
struct AxisPlace {
  std::int64_t whole;
  std::int64_t offset;
  std::int64_t size;
  std::int64_t before;
  std::int64_t after;
};
using Place = std::vector<AxisPlace>;

/// One handle, or one part of a field.
struct Record {
  std::string name;
  std::string shape;
  Extent data;
  std::string type;  ///< Empty in version 1.
  std::optional<Place> place;
};

struct Manifest {
  std::string problem;
  std::string state;
  std::vector<Extent> indexes;  ///< For each rank.
};

std::uint64_t checksum(std::span<const std::byte> bytes);

/// The same, of bytes that come in pieces.
class Checksum {
 public:
  Checksum();
  void add(std::span<const std::byte> bytes);
  std::uint64_t value() const;

 private:
  std::shared_ptr<XXH3_state_s> state_;
};

std::string encode(const std::vector<Record>& index);
/// The bytes must have passed their checksum.
std::vector<Record> decode_index(std::string_view bytes);

std::string encode(const Manifest& manifest);
/// Throws Damage, or CheckpointError if it is whole but of a later version.
Manifest decode_manifest(std::string_view bytes);

}  // namespace orrery::checkpoint
