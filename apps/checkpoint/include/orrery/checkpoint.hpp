#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <orrery/data_set.hpp>
#include <orrery/export.hpp>

namespace orrery {

/// The folder cannot be used, or its checkpoints are not this program's. Every rank throws the same one.
class ORRERY_API CheckpointError : public Error {
 public:
  using Error::Error;
};

/// The optional settings of `Checkpoints`.
struct CheckpointOptions {
  /// Gets each warning, on rank 0. By default they go to standard error.
  std::function<void(const std::string&)> warn;
  /// How many seconds to wait for another job to let go of the folder.
  double patience = 20;
};

/// The checkpoints of one problem, in a folder that all ranks share. The newest two are kept.
/// Every call is collective, except those that are const. It must not outlive its runtime.
///
/// In a prediction it changes no file and takes no lock: a save counts as committed at once, and `restore`
/// gives the saved state without reading the data.
class ORRERY_API Checkpoints {
 public:
  using Site = Runtime::Site;

  /// What has become of the last save. It is the same on all ranks.
  enum class Status : std::uint8_t { none, writing, committed, failed };

  /// The checkpoint that `restore` has used, and the state that was saved with it.
  struct Restored {
    std::filesystem::path path;
    std::string state;
  };

  /// Makes the folder if need be. `problem` is any text that tells this computation from others; if the
  /// folder has a checkpoint of another, this throws CheckpointError and changes nothing.
  Checkpoints(Runtime& runtime, const std::filesystem::path& folder, std::string problem,
              CheckpointOptions options = {});
  Checkpoints(const Checkpoints&) = delete;
  Checkpoints& operator=(const Checkpoints&) = delete;
  /// Not collective. Gives up a save that is not committed, with a warning.
  ~Checkpoints();

  /// The state in the newest checkpoint that was there at the start, for what must be known before the data
  /// can be created. Its data has not been checked, so `restore` may yet choose an older one.
  const std::optional<std::string>& newest_state() const;

  /// Overwrites the data from the newest checkpoint that is whole, with a warning for each that is damaged.
  /// If none is whole, the data is left as it was. Throws CheckpointError, and changes nothing, if a name is
  /// missing or has another shape or type. It also throws if the storage fails; saves then fail until a
  /// restore succeeds, since they would replace work that may be whole.
  std::optional<Restored> restore(const DataSet& set, Site site = Site::current());

  /// Starts to save the data as the tasks so far leave it, with rank 0's `state`. It first finishes the save
  /// before. A later task that writes a handle waits only until that handle is written out.
  void save(const DataSet& set, std::string state, Site site = Site::current());
  /// Commits the save if all ranks have written it. A save that fails gives a warning, unless the cause is a
  /// failed task, and leaves the earlier checkpoints as they were.
  Status poll();
  /// Likewise, but waits for the writing, and for older checkpoints to be removed.
  Status finish();
  /// Gives up the save that is being written, if there is one, and keeps the earlier checkpoints.
  void cancel();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace orrery
