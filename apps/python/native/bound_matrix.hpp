#pragma once

#include <complex>
#include <memory>
#include <variant>

#include <orrery/tiled_matrix.hpp>

#include "bound_runtime.hpp"

namespace orrery::python {

/// A view of a tiled matrix of any of the four types, which keeps that matrix alive.
struct BoundMatrix {
  /// Calls `visit` with the typed view.
  auto visit(const auto& visit) const { return std::visit(visit, view); }
  /// The view, which must have the type of the other.
  template <class T>
  const TiledView<T>& like(const TiledView<T>& /*other*/) const {
    return std::get<TiledView<T>>(view);
  }

  std::variant<TiledView<float>, TiledView<double>, TiledView<std::complex<float>>,
               TiledView<std::complex<double>>>
      view;
  std::shared_ptr<void> matrix;
};

}  // namespace orrery::python
