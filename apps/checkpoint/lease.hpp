#pragma once

#include <optional>
#include <thread>

#include <orrery/temporary_path.hpp>

#include "file.hpp"

namespace orrery::checkpoint {

/// One job's sole use of a folder. It needs no file locks, which may be absent or hold only within a host.
///
/// Each job that wants the folder makes a file of its own there, and has the folder if it then sees no other.
/// It touches that file several times a second. Others remove a file whose process they know to be gone, or
/// that they have watched stand still for `expiry`; no two clocks are compared. A holder that was only
/// suspended has then lost the lease, so it must check `is_held` before each change.
class Lease {
 public:
  static constexpr double expiry = 6;

  /// Throws if another job has the folder, and is still alive after `patience` seconds.
  Lease(const Path& folder, double patience);

  /// Throws if the storage cannot tell.
  bool is_held() const;

 private:
  /// Where the file system has locks, this also keeps the folder for a job that is suspended.
  File folder_;
  std::optional<detail::TemporaryPath> file_;
  std::jthread renewer_;
};

}  // namespace orrery::checkpoint
