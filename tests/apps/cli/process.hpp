#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

namespace orrery::cli {

using Words = std::vector<std::string>;

/// A child process that is ended after a minute, or when this is destroyed.
class Process {
 public:
  /// Runs in `folder`, with this process's environment changed by `env_arguments`, as env(1) reads them.
  Process(const Words& env_arguments, const Words& command, const std::filesystem::path& folder,
          const std::filesystem::path& out, const std::filesystem::path& err);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// The exit status: 124 after the time limit, and 128 plus the number of a signal. Call it once.
  int wait();
  /// After `wait`: the peak resident memory of the largest among it, its descendants and this process.
  std::size_t peak_bytes() const { return peak_bytes_; }

 private:
  pid_t id_ = 0;
  std::size_t peak_bytes_ = 0;
};

bool is_in_path(const std::string& program);

}  // namespace orrery::cli
