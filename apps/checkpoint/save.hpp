#pragma once

#include <exception>
#include <optional>

#include <orrery/data_set.hpp>

#include "folder.hpp"
#include "writer.hpp"

namespace orrery::checkpoint {

/// Collective. Brings the parts and the reductions of distributed data home to its owner.
void rejoin(Runtime& runtime, const DataSet& data, Runtime::Site site);

/// One checkpoint on its way to the disk. Every call is collective, and throws the same on all ranks.
class Save {
 public:
  /// Cuts the task sequence here. The manifest still lacks its indexes.
  Save(Runtime& runtime, Folder& folder, const DataSet& data, Manifest manifest, Runtime::Site site);

  /// Whether `commit` would not have to wait.
  bool is_written();
  /// Gives nothing if a failed task has poisoned some of the data.
  std::optional<Number> commit();

 private:
  void lend(const DataSet& data);

  Runtime& runtime_;
  Folder& folder_;
  Manifest manifest_;
  Runtime::Site site_;
  Number number_;
  Writer writer_;
  std::optional<Milestone> cut_;
  std::exception_ptr refusal_;
};

}  // namespace orrery::checkpoint
