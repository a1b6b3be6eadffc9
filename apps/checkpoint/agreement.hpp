#pragma once

#include <functional>
#include <string>
#include <vector>

#include <orrery/checkpoint.hpp>

namespace orrery::checkpoint {

/// A checkpoint has been read, and does not have the data that the program asks for.
class Mismatch : public CheckpointError {
 public:
  using CheckpointError::CheckpointError;
};

/// `Runtime::together`, with the errors of checkpoints. Damage and Mismatch give way to any other.
void together(Runtime& runtime, const std::function<void()>& step);

/// Likewise, and returns each rank's result.
std::vector<std::string> on_every_rank(Runtime& runtime, const std::function<std::string()>& step);

/// Likewise, for a step of rank 0 alone.
std::string on_rank_0(Runtime& runtime, const std::function<std::string()>& step);

/// The decimal numbers in a text that has a blank between them, whatever the locale.
std::vector<std::uint64_t> numbers_in(std::string_view text);

}  // namespace orrery::checkpoint
