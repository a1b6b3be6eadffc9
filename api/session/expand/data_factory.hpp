#pragma once

#include <atomic>

#include <orrery/placement.hpp>

#include "engine/engine.hpp"
#include "ownership/directory_entry.hpp"

namespace orrery::api {

/// Makes a rank's data, and knows the ranks that may own it. Any thread may call it.
class DataFactory {
 public:
  explicit DataFactory(core::Engine& engine) : engine_{engine} {}

  struct Ranks {
    mpi::Rank own{0};
    int count = 1;
    /// Null on a single rank, where data has no directory entries.
    std::shared_ptr<mpi::CopyBounds> bounds;
  };
  /// It changes only while nothing is submitted.
  Ranks ranks;

  /// In a task that runs on another rank, it stands for data that only that rank has. No node ever uses it.
  core::Datum elsewhere;

  core::Engine& engine() const { return engine_; }
  std::uint64_t collections() const { return collections_; }
  std::uint64_t new_collection() { return ++collections_; }
  /// The result lives until a `DeletionStep` for it. Throws UsageError.
  core::Datum& create(std::unique_ptr<detail::Layout> layout, const Placement& placement,
                      std::source_location site);
  /// Data of the same kind with no home, in the model's shape unless `extents` are given.
  core::Datum& create_like(const core::Datum& model, std::optional<int> owner,
                           const detail::Extents* extents = nullptr);

  /// Nothing for rank-local data.
  static std::optional<int> owner(const core::Datum& datum);
  /// Throws UsageError if there is no such rank.
  mpi::Rank checked_rank(int rank) const;
  /// Throws UsageError if the calling thread may make no collective call.
  void check_collective(std::string_view call) const { engine_.waits().refuse_inside_task(call); }

 private:
  core::Engine& engine_;
  std::atomic<std::uint64_t> collections_{0};
};

}  // namespace orrery::api
