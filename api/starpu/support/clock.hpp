#pragma once

#include <chrono>
#include <ctime>

namespace orrery::starpu {

/// Since the library was loaded, or in a prediction since that began. All the times that the API reports are
/// on this clock.
std::chrono::nanoseconds now();
timespec as_timespec(std::chrono::nanoseconds time);

}  // namespace orrery::starpu
