#pragma once

#include <string_view>
#include <vector>

#include "progress/progress_engine.hpp"

namespace orrery::mpi {

/// Collective. The accelerators whose memory the transport is to be given directly. For the `wish` "auto",
/// both ways are timed on the first of them.
std::vector<core::DeviceId> choose_direct_devices(core::Engine& engine, Transport& transport,
                                                  ProgressEngine& progress_engine, std::string_view wish);

}  // namespace orrery::mpi
