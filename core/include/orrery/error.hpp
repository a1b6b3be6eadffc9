#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include <orrery/export.hpp>

namespace orrery {

/// The base of every exception that Orrery throws.
class ORRERY_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A call was refused, and changed nothing.
class ORRERY_API UsageError : public Error {
 public:
  using Error::Error;
};

/// A setting has a value that is not allowed, or that this machine cannot honour.
class ORRERY_API SettingError : public Error {
 public:
  using Error::Error;
};

/// Any exception fails the task whose kernel throws it. This one also carries a number to `TaskError`.
class ORRERY_API KernelError : public Error {
 public:
  KernelError(const std::string& message, std::int64_t code) : Error{message}, code_{code} {}
  std::int64_t code() const { return code_; }

 private:
  std::int64_t code_;
};

/// Which task failed, and why.
struct Failure {
  std::string codelet;
  std::string file;  ///< Where the task was submitted.
  int line = 0;
  int rank = 0;  ///< Where it ran.
  std::string cause;
  std::int64_t code = 0;  ///< From `KernelError`, or a device's status word; otherwise 0.
};

/// A task failed. `Runtime::wait` throws the same one on every rank.
class ORRERY_API TaskError : public Error {
 public:
  explicit TaskError(Failure failure);
  const Failure& failure() const { return failure_; }

 private:
  Failure failure_;
};

}  // namespace orrery
