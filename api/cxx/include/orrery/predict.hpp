#pragma once

#include <functional>

#include <orrery/machine_description.hpp>
#include <orrery/runtime.hpp>

namespace orrery {

/// Estimates the time, traffic and memory of a run by simulating it. The simulation runs the real engine,
/// scheduling policy and transfer protocol in virtual time. No kernel runs, so the contents of data are
/// meaningless, and each task takes the time that the stored performance models give it.
///
/// The call needs no MPI and is not collective. Each simulated rank is a thread of this process, and only one
/// of these threads runs at a time.
/// @param machine The cluster to simulate.
/// @param ranks The number of ranks, from 1 to `Prediction::most_ranks`.
/// @param program Called once for each rank, with that rank's runtime. A `Runtime::wait` follows it.
/// @param settings The settings of every rank.
/// @throws SettingError If the machine, the number of ranks or a setting is invalid.
/// @note If `program` or the final wait throws, the first such exception is rethrown once all ranks have
///   ended.
ORRERY_API Prediction predict(const MachineDescription& machine, int ranks,
                              const std::function<void(Runtime&)>& program, const Settings& settings = {});

}  // namespace orrery
