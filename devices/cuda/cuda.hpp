#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "device/device.hpp"

namespace orrery::devices {

/// One number for each visible CUDA device, by ordinal. It comes from the UUID, so ranks that number their
/// devices differently agree on it. Empty without a GPU, a driver or CUDA support.
std::vector<std::uint64_t> find_cuda_devices();

/// Takes this rank's part of the device's memory as its budget, within `memory_limit`. Throws Error.
std::unique_ptr<core::Device> open_cuda_device(int ordinal, int sharing_ranks, std::size_t memory_limit,
                                               std::optional<int> streams = std::nullopt);

}  // namespace orrery::devices
