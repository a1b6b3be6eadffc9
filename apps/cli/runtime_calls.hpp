// How the command calls the runtime, so that errors reach its users in their own terms.
#pragma once

#include <stdexcept>

#include <orrery/runtime.hpp>

#include "io/input_error.hpp"

namespace orrery::cli {

/// The command gives this for the place of each call, so that messages and traces show no line of its source,
/// which would mean nothing to its users.
inline constexpr Runtime::Site no_site{};

/// A failure, other than bad input or a task's, that every rank has been told of.
class SharedError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// `Runtime::together`, with the command's errors.
inline void together(Runtime& runtime, const std::function<void()>& step) {
  runtime.together<SharedError, io::InputError>(step);
}

}  // namespace orrery::cli
