#pragma once

#include <map>
#include <span>
#include <vector>

#include "scheduling/estimator.hpp"
#include "transport/wire.hpp"

namespace orrery::mpi {

Bytes encode(const std::vector<core::Curve>& curves);
std::map<std::uint64_t, core::Curve> decode_curves(std::span<const std::byte> bytes);
/// A `Collectives::Combine`: of two curves with one key, the first with the most points stays.
void merge_curves(Bytes& lower, std::span<const std::byte> higher);

/// By the linear fit, if there is one; otherwise it interpolates. Far from the points it trusts the `prior`
/// more. It uses only arithmetic that IEEE 754 defines exactly, so that all hosts agree.
std::int64_t nanoseconds_on(const core::Curve& curve, const core::Work& work, std::int64_t prior);

}  // namespace orrery::mpi
