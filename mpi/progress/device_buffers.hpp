#pragma once

#include <optional>
#include <string_view>

#include "progress/progress_engine.hpp"

namespace orrery::mpi {

/// Collective. The accelerator whose memory the transport is to be given directly, if any. That takes a rank
/// with just one such accelerator, since MPI works in the calling thread's context. For the `wish` "auto",
/// both ways are timed.
std::optional<core::DeviceId> choose_direct_device(core::Engine& engine, Transport& transport,
                                                   ProgressEngine& progress_engine, std::string_view wish);

}  // namespace orrery::mpi
