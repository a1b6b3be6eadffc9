#include <cblas.h>
#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "kernels/kernels.hpp"
#include "kernels/solve.hpp"

extern "C" {
void spotrf_(const char* triangle, const blasint* n, float* a, const blasint* lda, blasint* info,
             std::size_t);
void dpotrf_(const char* triangle, const blasint* n, double* a, const blasint* lda, blasint* info,
             std::size_t);
}

namespace orrery::linalg {
namespace {

/// Whether the user has put the routine's library first on purpose, as for a profiler or another BLAS.
bool is_preloaded(const void* routine) {
  const char* preloaded = std::getenv("LD_PRELOAD");
  Dl_info owner{};
  if (preloaded == nullptr || dladdr(routine, &owner) == 0) return false;
  const std::filesystem::path library = std::filesystem::path{owner.dli_fname}.filename();
  std::string entries = preloaded;
  std::ranges::replace(entries, ':', ' ');
  std::istringstream words{entries};
  for (std::string entry; words >> entry;) {
    if (std::filesystem::path{entry}.filename() == library) return true;
  }
  return false;
}

/// OpenBLAS's own definition of a routine. The dynamic linker takes the first in the process, which may be
/// the plain loops of GSL's CBLAS. Where OpenBLAS is linked in statically, `linked` is the only one.
template <class Function>
Function* of_openblas(const char* name, Function* linked) {
  if (is_preloaded(reinterpret_cast<const void*>(linked))) return linked;
  Dl_info openblas{};
  dladdr(openblas_get_config(), &openblas);
  void* library = dlopen(openblas.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  void* own = library != nullptr ? dlsym(library, name) : nullptr;
  return own != nullptr ? reinterpret_cast<Function*>(own) : linked;
}

// These are looked up at load, since a worker must not wait for the dynamic linker's lock.
const auto own_spotrf = of_openblas("spotrf_", spotrf_);
const auto own_dpotrf = of_openblas("dpotrf_", dpotrf_);
const auto own_sgemm = of_openblas("cblas_sgemm", cblas_sgemm);
const auto own_dgemm = of_openblas("cblas_dgemm", cblas_dgemm);
const auto own_dsymm = of_openblas("cblas_dsymm", cblas_dsymm);
const auto own_ssyrk = of_openblas("cblas_ssyrk", cblas_ssyrk);
const auto own_dsyrk = of_openblas("cblas_dsyrk", cblas_dsyrk);
const auto own_strsm = of_openblas("cblas_strsm", cblas_strsm);
const auto own_dtrsm = of_openblas("cblas_dtrsm", cblas_dtrsm);

CBLAS_TRANSPOSE to_blas(Op op) { return op == Op::none ? CblasNoTrans : CblasTrans; }

}  // namespace

template <class T>
void CpuKernels<T>::potrf(View a, std::int64_t rows_above) {
  const blasint n = a.rows;
  const blasint ld = a.ld;
  blasint info = 0;
  routine<T>(own_spotrf, own_dpotrf)("L", &n, a.data, &ld, &info, 1);
  // OpenBLAS lets a NaN pivot pass, where LAPACK does not.
  for (blasint i = 0; i < n && info == 0; ++i) info = a(i, i) > 0 ? 0 : i + 1;
  if (info != 0) throw_not_positive_definite(rows_above + info);
}

template <class T>
void CpuKernels<T>::trsm_right(ConstView l, View b) {
  const auto solve = [](ConstView corner, View strip) {
    routine<T>(own_strsm, own_dtrsm)(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit,
                                     strip.rows, strip.cols, 1, corner.data, corner.ld, strip.data, strip.ld);
  };
  solve_by_halves(l, b, 32, solve,
                  [](ConstView x, ConstView y, View z) { gemm(-1, x, Op::none, y, Op::transpose, 1, z); });
}

template <class T>
void CpuKernels<T>::trsm_left(ConstView l, Op op, View b) {
  routine<T>(own_strsm, own_dtrsm)(CblasColMajor, CblasLeft, CblasLower, to_blas(op), CblasNonUnit, b.rows,
                                   b.cols, 1, l.data, l.ld, b.data, b.ld);
}

template <class T>
void CpuKernels<T>::syrk(ConstView a, View c) {
  routine<T>(own_ssyrk, own_dsyrk)(CblasColMajor, CblasLower, CblasNoTrans, c.rows, a.cols, -1, a.data, a.ld,
                                   1, c.data, c.ld);
}

template <class T>
void CpuKernels<T>::gemm(T alpha, ConstView a, Op op_a, ConstView b, Op op_b, T beta, View c) {
  routine<T>(own_sgemm, own_dgemm)(CblasColMajor, to_blas(op_a), to_blas(op_b), c.rows, c.cols,
                                   op_a == Op::none ? a.cols : a.rows, alpha, a.data, a.ld, b.data, b.ld,
                                   beta, c.data, c.ld);
}

void demote_on_cpu(const Demotion& demotion) {
  const auto [from, of_rows, of_cols, is_diagonal, to] = demotion;
  for (std::int64_t j = 0; j < to.cols; ++j) {
    const std::int64_t first = is_diagonal ? j : 0;
    std::fill_n(&to(0, j), first, 0);
    for (std::int64_t i = first; i < to.rows; ++i)
      to(i, j) = static_cast<float>(of_rows[i] * from(i, j) * of_cols[j]);
  }
}

void subtract_symmetric_on_cpu(MatrixView<const double> a, MatrixView<const double> b, MatrixView<double> c) {
  own_dsymm(CblasColMajor, CblasLeft, CblasLower, c.rows, c.cols, -1, a.data, a.ld, b.data, b.ld, 1, c.data,
            c.ld);
}

template struct CpuKernels<float>;
template struct CpuKernels<double>;

std::string describe_blas() { return openblas_get_config(); }

}  // namespace orrery::linalg
