#pragma once

#include <functional>

#include <orrery/machine_description.hpp>
#include <orrery/runtime.hpp>

namespace orrery {

/// Runs the program once for each rank, with the real engine, policy and transfers, in virtual time. No
/// kernel runs: each task takes the time that the stored models give it. The ranks are threads of this
/// process, of which one runs at a time. Throws SettingError, or what the program throws on every rank.
ORRERY_API Prediction predict(const MachineDescription& machine, int ranks,
                              const std::function<void(Runtime&)>& program, const Settings& settings = {});

}  // namespace orrery
