// Tiled matrices, their files and the linear algebra. Python has checked the types, and holds the runtime's
// lock for matrices.

#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <orrery/io.hpp>

#include "arrays.hpp"
#include "bound_matrix.hpp"

namespace orrery::python {
namespace {

using linalg::Site;
using Shape = std::pair<std::int64_t, std::int64_t>;
using Matrices = const BoundMatrix&;

/// Calls `visit` with a number of the type that NumPy names by that character.
auto with_type(char type, const auto& visit) {
  if (type == 'f') return visit(float{});
  if (type == 'd') return visit(double{});
  return type == 'F' ? visit(std::complex<float>{}) : visit(std::complex<double>{});
}

/// Calls `body` with the typed view and the caller's line, without the GIL.
void compute(BoundRuntime& bound, Matrices matrix, const auto& body) {
  bound.call([&, site = caller_site()](Runtime& /*runtime*/) {
    matrix.visit([&](const auto& A) { body(A, site); });
  });
}

template <class T>
MatrixView<T> column_major(const ArrayMemory& memory) {
  const std::int64_t rows = memory.shape[0];
  return {reinterpret_cast<T*>(memory.first), rows, memory.shape[1],
          memory.shape[1] > 1 ? memory.strides[1] / memory.entry_bytes : rows};
}

linalg::Layout choose_layout(BoundRuntime& bound, char type, int algorithm, Shape shape,
                             std::optional<std::int64_t> tile) {
  linalg::Layout layout;
  bound.call([&](Runtime& runtime) {
    layout = with_type(type, [&]<class T>(T /*zero*/) {
      return linalg::choose_layout<T>(runtime, static_cast<linalg::Algorithm>(algorithm),
                                      {shape.first, shape.second}, {}, tile);
    });
  });
  return layout;
}

/// With a column-major `home`, the matrix borrows that array. Dropping it then waits for its tasks, so Python
/// does so only after a wait.
BoundMatrix make_matrix(BoundRuntime& bound, char type, Shape shape, const linalg::Layout& layout,
                        const std::optional<nb::object>& home) {
  const BoundRuntime::Use runtime{bound};
  return with_type(type, [&]<class T>(T /*zero*/) -> BoundMatrix {
    typename TiledMatrix<T>::Homes homes;
    if (home) {
      homes = [array = column_major<T>(memory_of_array(*home)),
               side = layout.tile](TileIndex tile) -> TiledMatrix<T>::Home {
        return {&array(tile.row * side, tile.col * side), array.ld};
      };
    }
    // An exit does not wait for the tasks of an interrupted call.
    const std::shared_ptr<TiledMatrix<T>> matrix{
        new TiledMatrix<T>{*runtime, Size{shape.first, shape.second}, Size{layout.tile, layout.tile},
                           layout.distribution, std::move(homes), caller_site()},
        [lender = home.value_or(nb::object{})](TiledMatrix<T>* dropped) {
          is_interpreter_ending() ? static_cast<void>(lender.inc_ref()) : delete dropped;
        }};
    return {TiledView<T>{*matrix}, matrix};
  });
}

void add_views(nb::class_<BoundMatrix>& type) {
  const auto add = [&](const char* name, auto derive) {
    type.def(name, [derive](Matrices of) {
      return of.visit([&](const auto& A) { return BoundMatrix{derive(A), of.matrix}; });
    });
  };
  add("transposed", [](const auto& A) { return A.transposed(); });
  add("adjoint", [](const auto& A) { return A.adjoint(); });
  add("lower", [](const auto& A) { return A.lower(); });
  add("upper", [](const auto& A) { return A.upper(); });
  add("unit", [](const auto& A) { return A.unit(); });
  add("hermitian", [](const auto& A) { return A.hermitian(); });
  add("symmetric", [](const auto& A) { return A.symmetric(); });
  type.def(
      "block", [](Matrices of, std::int64_t row, std::int64_t col, std::int64_t rows, std::int64_t cols) {
        return of.visit([&](const auto& A) { return BoundMatrix{A.block(row, col, rows, cols), of.matrix}; });
      });
}

void bind_storage(nb::module_& module) {
  nb::class_<linalg::Layout>{module, "Layout"}.def_ro("tile", &linalg::Layout::tile);
  for (const auto& [name, algorithm] : {std::pair{"CHOLESKY", linalg::Algorithm::cholesky},
                                        {"GEMM", linalg::Algorithm::gemm},
                                        {"LU", linalg::Algorithm::lu},
                                        {"QR", linalg::Algorithm::qr},
                                        {"ANY", linalg::Algorithm::any}})
    module.attr(name) = static_cast<int>(algorithm);
  module.def("choose_layout", choose_layout);
  module.def("make_matrix", make_matrix);

  nb::class_<BoundMatrix> type{module, "Matrix"};
  add_views(type);
  type.def("shape", [](Matrices of) {
    return of.visit([](const auto& A) { return Shape{A.size().rows, A.size().cols}; });
  });
  type.def("type", [](Matrices of) { return "fdFD"[of.view.index()]; });
  type.def("layout", [](Matrices of) {
    return of.visit(
        [](const auto& A) { return linalg::Layout{A.matrix().tile_size().rows, A.matrix().distribution()}; });
  });
  type.def("tile", [](Matrices of, BoundRuntime& bound, std::int64_t i, std::int64_t j) {
    const BoundRuntime::Use runtime{bound};
    return Data{bound.engine(), of.visit([&](const auto& A) -> AnyHandle { return A.matrix()(i, j); })};
  });

  module.def("discard", [](BoundRuntime& bound, Matrices of) {
    compute(bound, of, [](const auto& A, Site site) {
      for (const auto [i, j] : A.matrix().tiles_here(Tiles::all))
        A.matrix().runtime().discard(A.matrix()(i, j), site);
    });
  });
  module.def("release_memory", [](BoundRuntime& bound) { bound.call(linalg::release_memory); });
  module.def("gather", [](BoundRuntime& bound, Matrices from, nb::handle array) {
    const ArrayMemory memory = memory_of_array(array);
    compute(bound, from, [&]<class T>(const TiledView<T>& A, Site site) {
      linalg::gather(A, column_major<T>(memory), {}, site);
    });
  });
  // With no type given, the file's own decides.
  module.def("load", [](BoundRuntime& bound, const nb::bytes& path, std::optional<char> wanted,
                        std::optional<std::int64_t> tile) {
    std::optional<BoundMatrix> loaded;
    bound.call([&, name = std::string{path.c_str(), path.size()}, site = caller_site()](Runtime& runtime) {
      io::MatrixFile file{runtime, name};
      const char own = "dfDF"[(file.is_complex() ? 2 : 0) + (file.is_single() ? 1 : 0)];
      with_type(wanted.value_or(own), [&]<class T>(T /*zero*/) {
        file.require_room(sizeof(T));
        const auto [side, owners] =
            linalg::choose_layout<T>(runtime, linalg::Algorithm::any, file.size(), {}, tile);
        auto matrix =
            std::make_shared<TiledMatrix<T>>(runtime, file.size(), Size{side, side}, owners, nullptr, site);
        file.read(*matrix, site);
        loaded = {TiledView<T>{*matrix}, matrix};
      });
    });
    return std::move(*loaded);
  });
  module.def("save", [](BoundRuntime& bound, const nb::bytes& path, Matrices from) {
    const std::string name{path.c_str(), path.size()};
    compute(bound, from, [&](const auto& A, Site site) { io::save(name, A, site); });
  });
}

void bind_entries(nb::module_& module) {
  module.def("copy", [](BoundRuntime& bound, Matrices from, Matrices to) {
    compute(bound, from, [&]<class From>(const TiledView<From>& A, Site site) {
      to.visit([&]<class To>(const TiledView<To>& B) {
        if constexpr (std::is_same_v<From, To>) {
          linalg::copy(A, B, site);
        } else if constexpr (requires { linalg::convert(A, B, site); }) {
          linalg::convert(A, B, site);
        } else {
          throw UsageError{"there is no such conversion"};
        }
      });
    });
  });
  module.def("norm", [](BoundRuntime& bound, Matrices of, char which) {
    using enum linalg::Norm;
    const linalg::Norm kind = which == 'F' ? frobenius : which == '1' ? one : which == 'I' ? infinity : max;
    double result = 0;
    compute(bound, of, [&](const auto& A, Site site) { result = linalg::norm(A, kind, site); });
    return result;
  });
  module.def("gemm", [](BoundRuntime& bound, double alpha, Matrices a, Matrices b, double beta, Matrices c) {
    compute(bound, a, [&]<class T>(const TiledView<T>& A, Site site) {
      using Real = linalg::RealOf<T>;
      linalg::gemm<T>(static_cast<Real>(alpha), A, b.like(A), static_cast<Real>(beta), c.like(A), {}, site);
    });
  });
  module.def("trsm", [](BoundRuntime& bound, Matrices a, Matrices b) {
    compute(bound, a,
            [&](const auto& A, Site site) { linalg::trsm(linalg::Side::left, 1, A, b.like(A), site); });
  });
}

void bind_factorisations(nb::module_& module) {
  // Each overwrites `a` with its factors, and any `b` with the solution.
  module.def("cholesky", [](BoundRuntime& bound, Matrices a, const std::optional<BoundMatrix>& b) {
    compute(bound, a, [&](const auto& A, Site site) {
      linalg::cholesky(A, {}, site);
      if (b) linalg::cholesky_solve(A, b->like(A), {}, site);
    });
  });
  module.def("lu_solve", [](BoundRuntime& bound, Matrices a, Matrices b) {
    compute(bound, a, [&](const auto& A, Site site) {
      linalg::lu_solve(A, linalg::lu(A, site), b.like(A), linalg::Op::none, site);
    });
  });
  module.def("invert", [](BoundRuntime& bound, Matrices a) {
    compute(bound, a, [&](const auto& A, Site site) { linalg::lu_inverse(A, linalg::lu(A, site), site); });
  });
  module.def("log_determinant", [](BoundRuntime& bound, Matrices a) {
    std::pair<std::complex<double>, double> result;
    compute(bound, a, [&](const auto& A, Site site) {
      const auto [sign, magnitude] = linalg::lu_log_determinant(A, linalg::lu(A, site), site);
      result = {std::complex<double>{sign}, magnitude};
    });
    return result;
  });
  module.def("qr", [](BoundRuntime& bound, Matrices a, const std::optional<BoundMatrix>& q) {
    compute(bound, a, [&](const auto& A, Site site) {
      const auto reflectors = linalg::qr(A, site);
      if (q) linalg::form_q(A, reflectors, q->like(A), site);
    });
  });
  module.def("least_squares", [](BoundRuntime& bound, Matrices a, Matrices b, Matrices x) {
    compute(bound, a,
            [&](const auto& A, Site site) { linalg::least_squares(A, b.like(A), x.like(A), site); });
  });
  module.attr("LARGEST_EIGH_ORDER") = linalg::largest_eigh_order;
  // It overwrites `b` instead of `a`.
  module.def("eigh", [](BoundRuntime& bound, Matrices a, const std::optional<BoundMatrix>& b,
                        const std::optional<BoundMatrix>& z, int type) {
    const auto pencil = static_cast<linalg::Pencil>(type);
    std::vector<double> values;
    compute(bound, a, [&](const auto& A, Site site) {
      if (b) {
        values = z ? linalg::eigh(A, b->like(A), z->like(A), pencil, site)
                   : linalg::eigvalsh(A, b->like(A), pencil, site);
      } else {
        values = z ? linalg::eigh(A, z->like(A), site) : linalg::eigvalsh(A, site);
      }
    });
    return values;
  });
}

}  // namespace

void bind_matrices(nb::module_& module) {
  bind_storage(module);
  bind_entries(module);
  bind_factorisations(module);
}

}  // namespace orrery::python
