#pragma once

#include <starpu.h>

#include "progress/driver.hpp"

namespace orrery::starpu {

/// Tells each worker's thread its id, and gives no thread to `not_launched_drivers`.
std::shared_ptr<core::Driver> make_driver(const starpu_conf& conf);

/// Once the workers are known: gives threads to those that the program does not run itself.
void launch_drivers();

}  // namespace orrery::starpu
