#include <orrery/linalg/eigen.hpp>

#include <fmt/format.h>

#include <cmath>

#include <orrery/linalg.hpp>

#include "algorithms.hpp"
#include "call.hpp"
#include "kernels/instantiate.hpp"

namespace orrery::linalg {
namespace {

/// `bytes` is the problem's `eigh_memory`.
bool can_solve(const Worker& worker, std::size_t bytes) {
  return worker.kind == DeviceKind::cuda ? bytes <= worker.memory : worker.kind != DeviceKind::opencl;
}

template <class T, RoutineName Name, bool wants_vectors>
constexpr Codelet<InOut<Matrix<T>>, Out<Vector<RealOf<T>>>> heevd_codelet{
    .name = name_for<T, Name>,
    .fork_join = [](Team& /*team*/, auto a,
                    auto values) { cpu_blas<T>().heevd(a, values.data, wants_vectors); },
    .cuda = [](CudaContext& context, auto a,
               auto values) { cuda_blas<T>(context)->heevd(a, values.data, wants_vectors); },
    .flops =
        [](auto a, auto /*values*/) {
          return (is_complex<T> ? 4 : 1) * (wants_vectors ? 14.0 : 4.0) / 3 * std::pow(a.rows, 3);
        },
    .can_run = [](const Worker& worker, int /*variant*/, auto a,
                  auto /*values*/) { return can_solve(worker, eigh_memory<T>(a.rows)); }};

/// Where the one task runs.
struct Solver {
  bool has_gpu;
  int cores;
  int rank;
};

/// Collective. The first rank that has a large enough GPU, or else the first that has the most cores.
Solver choose_solver(Runtime& runtime, std::size_t bytes) {
  Solver best{false, 0, runtime.rank()};
  for (const Worker& worker : runtime.machine().workers) {
    best.has_gpu |= worker.kind != DeviceKind::cpu && can_solve(worker, bytes);
    best.cores += worker.kind == DeviceKind::cpu ? 1 : 0;
  }
  runtime.all_reduce(std::span{&best, 1}, [](Solver a, Solver b) {
    return std::tuple{a.has_gpu, a.cores, -a.rank} > std::tuple{b.has_gpu, b.cores, -b.rank} ? a : b;
  });
  return best;
}

/// Z is null if only the eigenvalues are wanted.
template <class T>
void require_eigenproblem(const TiledView<T>& A, const TiledView<T>* Z) {
  require_square("the matrix", A.size());
  if (A.size().rows > largest_eigh_order) {
    throw UsageError{fmt::format("the order of an eigenproblem must be at most {}, not {}",
                                 largest_eigh_order, A.size().rows)};
  }
  if (Z == nullptr) return;
  require_general("the eigenvectors", Z->region());
  require_size("the eigenvectors", Z->size(), A.size());
  Call<T>::check({A}, *Z);
}

template <class T>
std::vector<double> solve_standard(const TiledView<T>& A, const TiledView<T>* Z, Site site) {
  // LAPACK may never return from such a matrix.
  if (!std::isfinite(norm(A.hermitian(), Norm::max, site)))
    throw UsageError{"the matrix of the eigenproblem has an entry that is not finite"};
  Runtime& runtime = A.matrix().runtime();
  const std::int64_t n = A.size().rows;
  const Solver solver = choose_solver(runtime, eigh_memory<T>(n));
  const TiledMatrix<T> whole{runtime, {n, n}, {n, n}, Distribution::custom({{solver.rank}}), {}, site};
  const auto values = runtime.create<Vector<RealOf<T>>>({n}, {.owner = solver.rank}, site);
  {
    BlasTasks<T> tasks{runtime, site};
    submit_add(tasks, 1, A.hermitian(), 0, whole.lower());
    const auto& heevd =
        Z != nullptr ? heevd_codelet<T, "heevd", true> : heevd_codelet<T, "heevd_values", false>;
    runtime.submit(heevd(whole(0, 0), values), {.width = std::max(solver.cores, 1)}, site);
    runtime.broadcast(values, site);
    if (Z != nullptr) {
      // The solver cuts the pieces out, so that only they travel.
      const Tiling<T> to{*Z, row_cuts(*Z), col_cuts(*Z)};
      const Tiling<T> from{whole, to.rows, to.cols};
      for (std::int64_t j = 0; j < to.cols.count(); ++j) {
        for (std::int64_t i = 0; i < to.rows.count(); ++i) {
          tasks.add({.rank = solver.rank}, 1, from(i, j), 0, to(i, j));
          tasks.done_with(to(i, j));
        }
      }
    }
    runtime.discard(whole(0, 0), site);
  }
  std::vector<double> result(n);
  runtime.together([&] { std::copy_n(runtime.read(values, site)->data, n, result.begin()); });
  runtime.discard(values, site);
  return result;
}

template <class T>
std::vector<double> solve_generalised(const TiledView<T>& A, const TiledView<T>& B, const TiledView<T>* Z,
                                      Pencil pencil, Site site) {
  require_eigenproblem(A, Z);
  require_size("B", B.size(), A.size());
  if (pencil < Pencil::ax_lbx || pencil > Pencil::bax_lx) throw UsageError{"there is no such pencil"};
  Call<T>::check({A.hermitian()}, B.hermitian());
  if (Z != nullptr) Call<T>::check({B}, *Z);

  // B = L L^H
  cholesky(B, {}, site);
  const TiledView<T> L = lower_factor(B);
  // C = L^-1 A L^-H, or C = L^H A L
  const TiledMatrix<T> C = matrix_like(A, A.size(), site);
  copy(A.hermitian(), C, site);
  if (pencil == Pencil::ax_lbx) {
    trsm<T>(Side::left, 1, L, C, site);
    trsm<T>(Side::right, 1, L.adjoint(), C, site);
  } else {
    trmm<T>(Side::left, 1, L.adjoint(), C, site);
    trmm<T>(Side::right, 1, L, C, site);
  }
  // C Y = Y diag(values)
  std::vector<double> values = solve_standard(C, Z, site);
  if (Z == nullptr) return values;
  // Z = L Y, or Z = L^-H Y
  pencil == Pencil::bax_lx ? trmm<T>(Side::left, 1, L, *Z, site)
                           : trsm<T>(Side::left, 1, L.adjoint(), *Z, site);
  return values;
}

}  // namespace

template <class T>
std::vector<double> eigh(const TiledView<T>& A, const TiledView<T>& Z, Site site) {
  require_eigenproblem(A, &Z);
  return solve_standard(A, &Z, site);
}

template <class T>
std::vector<double> eigvalsh(const TiledView<T>& A, Site site) {
  require_eigenproblem<T>(A, nullptr);
  return solve_standard<T>(A, nullptr, site);
}

template <class T>
std::vector<double> eigh(const TiledView<T>& A, const TiledView<T>& B, const TiledView<T>& Z, Pencil pencil,
                         Site site) {
  return solve_generalised(A, B, &Z, pencil, site);
}

template <class T>
std::vector<double> eigvalsh(const TiledView<T>& A, const TiledView<T>& B, Pencil pencil, Site site) {
  return solve_generalised<T>(A, B, nullptr, pencil, site);
}

#define ORRERY_INSTANCES(T)                                                                                \
  template std::vector<double> eigh(const TiledView<T>&, const TiledView<T>&, Site);                       \
  template std::vector<double> eigvalsh(const TiledView<T>&, Site);                                        \
  template std::vector<double> eigh(const TiledView<T>&, const TiledView<T>&, const TiledView<T>&, Pencil, \
                                    Site);                                                                 \
  template std::vector<double> eigvalsh(const TiledView<T>&, const TiledView<T>&, Pencil, Site);
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg
