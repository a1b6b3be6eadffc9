#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "file.hpp"

namespace orrery::checkpoint {

/// Counts a folder's checkpoints, from 1.
using Number = std::uint64_t;

/// The checkpoints in a folder, each a folder of its own that is renamed when it is whole. It touches nothing
/// else that is there. Only rank 0 changes it; other ranks use the paths.
class Folder {
 public:
  explicit Folder(Path path) : path_{std::move(path)} {}

  Path committed(Number number) const;
  Path partial(Number number) const;

  /// Makes it if need be, and keeps other jobs out where the file system has locks.
  void claim(double patience);
  void require_writable() const;

  /// The committed ones, newest first.
  std::vector<Number> list() const { return list(""); }
  /// Empty if it is lost.
  std::string read_manifest(Number number) const;

  /// Removes what earlier attempts have left, and makes the next partial checkpoint.
  Number begin() const;
  void commit(Number number, const std::string& manifest) const;
  void remove_partials() const;
  void remove_all_but(Number newest, std::optional<Number> before) const;

 private:
  std::vector<Number> list(std::string_view suffix) const;

  Path path_;
  std::optional<File> lock_;
};

}  // namespace orrery::checkpoint
