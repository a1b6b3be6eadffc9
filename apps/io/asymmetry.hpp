#pragma once

#include <complex>
#include <cstdint>
#include <limits>
#include <string>

#include <orrery/tiled_matrix.hpp>

namespace orrery::io {

/// An entry on or below the diagonal that differs from the conjugate of its mirror image.
struct Asymmetry {
  std::int64_t col = std::numeric_limits<std::int64_t>::max();
  std::int64_t row = 0;
  std::complex<double> below;
  std::complex<double> above;

  bool exists() const { return below != std::conj(above); }
};

struct Asymmetries {
  Asymmetry slight;
  Asymmetry gross;
};

/// Collective. The first pair that differs by more than each of two tolerances. Those are relative to the
/// diagonal as well, since an entry of a computed matrix may be small through cancellation.
/// @param mirrored The adjoint of the upper triangle, or null if only the diagonal is to be checked.
template <class T>
Asymmetries find_asymmetries(const TiledMatrix<T>& lower, const TiledMatrix<T>* mirrored, double slight,
                             double gross, Runtime::Site site);

template <class T>
std::string describe(const Asymmetry& pair);

}  // namespace orrery::io
