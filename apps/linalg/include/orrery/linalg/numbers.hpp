#pragma once

#include <complex>
#include <concepts>
#include <type_traits>

namespace orrery::linalg {

/// Whether `T` is one of the two complex types.
template <class T>
inline constexpr bool is_complex =
    std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;

/// The four types that the linear algebra works in.
template <class T>
concept Number = std::same_as<T, float> || std::same_as<T, double> || is_complex<T>;

/// The type of the real part of a `T`.
template <class T>
using RealOf = decltype(std::real(T{}));

/// The type that is complex if `T` is, and has the precision of `Real`.
template <class T, class Real>
using WithPrecision = std::conditional_t<is_complex<T>, std::complex<Real>, Real>;

}  // namespace orrery::linalg
