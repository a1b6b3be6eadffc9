#pragma once

#include <starpu.h>

#include <optional>
#include <orrery/machine.hpp>
#include <span>

namespace orrery::starpu {

/// All CPU cores are device 0.
starpu_perfmodel_device device_of(int worker);
int id_of(const Worker& worker);
/// The first worker of that architecture, if this rank has one.
std::optional<int> worker_of(const starpu_perfmodel_arch& arch);
int width_of(const starpu_perfmodel_arch& arch);

inline std::span<const starpu_perfmodel_device> devices_of(const starpu_perfmodel_arch& arch) {
  return {arch.devices, static_cast<std::size_t>(arch.ndevices)};
}

}  // namespace orrery::starpu
