#pragma once

#include <starpu.h>

#include "assembly.hpp"

namespace orrery::starpu {

/// `starpu_init` on a given platform. `conf` may be null.
int start(const starpu_conf* conf, api::Platform platform);

}  // namespace orrery::starpu
