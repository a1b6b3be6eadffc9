#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "record.hpp"

namespace orrery::models {

/// The records under `ORRERY_HOME`, which many jobs may use at once, also over NFS. No file is ever changed:
/// a job saves a codelet under a new name, and then removes the files that it had merged into that one.
/// Trouble never stops a run; it is returned as a message, empty if there was none.
class Store {
 public:
  explicit Store(const std::filesystem::path& home) : folder_{home / "models"} {}

  struct Loaded {
    std::vector<Record> records;
    std::string trouble;
  };
  Loaded load();
  /// For each codelet in them, the records replace those that `load` gave.
  std::string save(const std::vector<Record>& records);

 private:
  std::filesystem::path folder_;
  std::map<std::string, std::vector<std::filesystem::path>> loaded_;
};

}  // namespace orrery::models
