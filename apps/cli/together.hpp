#pragma once

#include <functional>
#include <stdexcept>

#include <orrery/runtime.hpp>

namespace orrery::cli {

/// A failure, other than bad input or a task's, that every rank has been told of.
class SharedError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Runs a step, which must not wait for other ranks, on every rank. If it fails on any, all throw the same
/// InputError, TaskError or SharedError, so that none is left waiting.
void together(Runtime& runtime, const std::function<void()>& step);

}  // namespace orrery::cli
