#pragma once

#include <source_location>
#include <string>
#include <string_view>

namespace orrery::core {

/// Prints one message on standard error, after "orrery: ".
void warn(std::string_view message);

/// As FILE:LINE.
std::string place_in_source(std::source_location site);

std::string stall_report(double seconds, std::string_view chain, bool ends_job);

/// For a rank that fails while the others go on.
std::string lone_exit_report(int rank, int status);

}  // namespace orrery::core
