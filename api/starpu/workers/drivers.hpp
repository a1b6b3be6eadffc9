#pragma once

namespace orrery::starpu {

/// Once the workers are known: gives threads to those that the program does not run itself.
void launch_drivers();

}  // namespace orrery::starpu
