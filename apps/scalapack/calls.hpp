#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace orrery::scalapack {

enum class Routine : std::uint8_t { pspotrf, pdpotrf, psgemm, pdgemm };

/// A variable that holds a count, for where there is no runtime to read it. Ends the job if it holds anything
/// else.
std::optional<std::int64_t> setting(const char* name);

/// The size from which the user wants every call served, if they have said.
std::optional<std::int64_t> least_dimension_set();

/// Whether a call whose smallest dimension is this is large enough to be served on a grid of so many ranks.
bool is_worth_serving(std::int64_t dimension, int ranks);

/// For the lines that ORRERY_STATS=1 prints at exit.
void count_call(Routine routine, bool is_served);

/// The definition that comes after this library's.
void* original(Routine routine);

/// Prints the reason, and ends all ranks.
[[noreturn]] void end_job(std::string_view reason);

}  // namespace orrery::scalapack
