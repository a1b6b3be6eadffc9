#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "file.hpp"
#include "lease.hpp"

namespace orrery::checkpoint {

/// Counts a folder's checkpoints, from 1.
using Number = std::uint64_t;

/// The checkpoints in a folder, each a folder of its own that is renamed when it is whole. It touches nothing
/// else that is there. Only rank 0 changes it; other ranks use the paths.
class Folder {
 public:
  explicit Folder(Path path) : path_{std::move(path)} {}
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  /// Removes a partial checkpoint of this job's.
  ~Folder();

  bool exists() const { return std::filesystem::exists(path_); }
  Path committed(Number number) const;
  Path partial(Number number) const;

  /// Makes it if need be, and keeps other jobs out. The calls that change it throw if this claim has
  /// been lost.
  void claim(double patience);
  void require_writable() const;

  /// The committed ones, newest first.
  std::vector<Number> list() const { return list(""); }
  /// Empty if it is missing.
  std::string read_manifest(Number number) const;

  /// Removes what earlier attempts have left, and makes the next partial checkpoint.
  Number begin();
  void commit(Number number, const std::string& manifest);
  void remove_partials();
  void remove_all_but(Number newest, std::optional<Number> before);

 private:
  std::vector<Number> list(std::string_view suffix) const;
  void require_claim();

  Path path_;
  std::optional<Lease> lease_;
  std::optional<detail::TemporaryPath> unfinished_;
};

}  // namespace orrery::checkpoint
