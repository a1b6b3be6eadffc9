#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include <orrery/export.hpp>

namespace orrery {

/// The base class of Orrery's exceptions.
class ORRERY_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Reports that a call was refused because the program misused it. The call has changed nothing.
class ORRERY_API UsageError : public Error {
 public:
  using Error::Error;
};

/// Reports that a setting has a value that is not allowed, or that this machine cannot honour.
class ORRERY_API SettingError : public Error {
 public:
  using Error::Error;
};

/// An exception with which a kernel fails its task and reports a numeric code. Any other exception fails the
/// task too, but with the code 0.
class ORRERY_API KernelError : public Error {
 public:
  /// @param message Becomes `Failure::cause`.
  /// @param code Becomes `Failure::code`.
  KernelError(const std::string& message, std::int64_t code) : Error{message}, code_{code} {}
  std::int64_t code() const { return code_; }

 private:
  std::int64_t code_;
};

/// Describes which task failed, and why.
struct Failure {
  /// The name of the task's codelet.
  std::string codelet;
  /// The source file of the call that submitted the task.
  std::string file;
  /// The line of that call.
  int line = 0;
  /// The rank on which the task failed.
  int rank = 0;
  /// The message of the kernel's exception, or the runtime's own explanation.
  std::string cause;
  /// The code of the `KernelError` that failed the task, or 0 for any other exception. If a device's status
  /// word failed the task and no `explain` function threw, it is the value of that word.
  std::int64_t code = 0;
};

/// Reports that a task failed. `Runtime::wait` throws the same failure on every rank. The program's own
/// access to poisoned data, such as `Runtime::read`, also throws it, on the calling rank.
class ORRERY_API TaskError : public Error {
 public:
  explicit TaskError(Failure failure);
  /// Returns which task failed, and why.
  const Failure& failure() const { return failure_; }

 private:
  Failure failure_;
};

}  // namespace orrery
