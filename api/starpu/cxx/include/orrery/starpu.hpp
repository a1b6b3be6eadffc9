#pragma once

/// @file
/// Lets one program use StarPU's API and the C++ API together: on the same workers, and on the same data.
/// Link both the StarPU library and `Orrery::orrery`.

#include <memory>
#include <type_traits>

#include <orrery/orrery.hpp>

struct _starpu_data_state;  // NOLINT: what a starpu_data_handle_t points to.

namespace orrery::starpu {

/// @cond
struct ORRERY_API Sharing {
  /// A variable, a vector or a matrix, by its number of axes.
  struct Dense {
    int axes;
    std::size_t element_bytes;
    /// Null unless the data lies in the program's memory.
    void* home = nullptr;
    std::int64_t rows = 1;
    std::int64_t cols = 1;
    std::int64_t ld = rows;
  };
  template <class T>
  static Dense describe(ScalarView<T> view) {
    return {0, sizeof(T), view.data};
  }
  template <class T>
  static Dense describe(VectorView<T> view) {
    return {1, sizeof(T), view.data, view.size};
  }
  template <class T>
  static Dense describe(MatrixView<T> view) {
    return {2, sizeof(T), view.data, view.rows, view.cols, view.ld};
  }

  static Runtime& runtime();
  static Dense describe(_starpu_data_state* handle, const Dense& expected);
  static void adopt(AnyHandle& result, _starpu_data_state* handle,
                    std::unique_ptr<detail::TypedLayout> layout);
  static _starpu_data_state* lend(const AnyHandle& handle, const Dense& dense);
  static detail::Binding home_of(const AnyHandle& handle);
};
/// @endcond

/// The runtime that `starpu_init` or `starpu_mpi_init` has started. It lives until `starpu_shutdown`, and has
/// the ranks of StarPU-MPI while that is initialised.
inline Runtime& runtime() { return Sharing::runtime(); }

/// The data of a StarPU handle, for C++ tasks. Nothing is copied, and tasks of both APIs run in the order of
/// their submission. The result is refused once the handle is unregistered.
/// @tparam Data `Scalar<T>` for a variable, `Vector<T>` for a vector, or `Matrix<T>` for a matrix.
/// @throws UsageError if the handle is of another kind, or has elements of another size.
template <class Data>
orrery::Handle<Data> from_starpu(_starpu_data_state* handle) {
  using View = typename Data::View;
  const auto dense = Sharing::describe(handle, Sharing::describe(View{}));
  View view{static_cast<decltype(View::data)>(dense.home)};
  if constexpr (requires { view.ld; }) view = {view.data, dense.rows, dense.cols, dense.ld};
  if constexpr (requires { view.size + 0; }) view.size = dense.rows;
  using Layout = detail::LayoutOf<Data>;
  orrery::Handle<Data> result;
  Sharing::adopt(result, handle,
                 dense.home != nullptr ? std::make_unique<Layout>(Data::shape_of(view), view)
                                       : std::make_unique<Layout>(Data::shape_of(view)));
  return result;
}

/// A StarPU handle for a `Scalar`, a `Vector` or a `Matrix` of the C++ API, with the same owner. Nothing is
/// copied. It keeps the data alive until `starpu_data_unregister`, and until then every call gives the same
/// one.
/// @throws UsageError if the data is of another runtime, or too large for StarPU's 32-bit sizes.
template <class Data>
_starpu_data_state* to_starpu(const orrery::Handle<Data>& handle) {
  return Sharing::lend(handle, Sharing::describe(detail::LayoutOf<Data>::view(Sharing::home_of(handle))));
}

}  // namespace orrery::starpu
