#pragma once

#include <exception>
#include <optional>

#include <orrery/data_set.hpp>

#include "field.hpp"
#include "folder.hpp"
#include "writer.hpp"

namespace orrery::checkpoint {

/// Collective. Brings each piece of the data up to date on its owner.
std::vector<Piece> bring_home(Runtime& runtime, const DataSet& data, Runtime::Site site);
Milestone milestone_of(Runtime& runtime, const std::vector<Piece>& pieces, Runtime::Site site);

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
  void lend(const std::vector<Piece>& pieces);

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
