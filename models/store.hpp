#pragma once

#include <filesystem>
#include <optional>
#include <orrery/model_store.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "record.hpp"

namespace orrery::models {

/// The records in a folder that many jobs may use at once, also over NFS. No file is ever changed: a job
/// saves a codelet under a new name, and then removes the files that it merged into that one.
/// Trouble never stops a run; it is returned as a message, empty if there was none.
class Store {
 public:
  static std::filesystem::path folder_in(const std::filesystem::path& home) { return home / "models"; }

  /// The program may change its working folder later.
  explicit Store(const std::filesystem::path& folder);

  struct Loaded {
    std::vector<Record> records;  ///< As `merged` gives them.
    /// Of the codelets whose records have been left out.
    Outlines outlines;
    std::string trouble;
  };
  Loaded load() const { return load("", false); }
  Loaded load(std::string_view codelet) const;
  /// A run uses few of the store's codelets, so this leaves out the records of those that have many.
  Loaded skim() const { return load("", true); }

  /// A name that no other job uses, for a file that is not yet whole.
  std::filesystem::path new_draft() const;
  /// Adds the records to those that are there. Each file has the name `draft` until it is whole.
  std::string save(const std::vector<Record>& records, const std::filesystem::path& draft) const;
  std::string save(const std::vector<Record>& records) const { return save(records, new_draft()); }

  /// A file that holds the codelet's records, if there is any. The next `save` of them replaces it.
  std::optional<std::filesystem::path> file_of(std::string_view codelet) const;
  /// Removes the files of one codelet or all, and returns how many. Throws Error.
  std::size_t reset(std::optional<std::string_view> codelet) const;

 private:
  Loaded load(std::string_view prefix, bool skims) const;

  std::filesystem::path folder_;
};

/// Records, as `merged` gives them, in the form in which users see them.
std::vector<StoredModel> summarised(const std::vector<Record>& records);

}  // namespace orrery::models
