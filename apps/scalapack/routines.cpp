// The routines that stand in for ScaLAPACK's.

#include <cstddef>

#include "calls.hpp"

namespace orrery::scalapack {
namespace {

using Int = const int*;

/// Gives the arguments to ScaLAPACK unless the call is served.
template <Routine routine, class... Arguments>
void serve_or_pass_on(const Call& call, Arguments... arguments) {
  static const auto next = reinterpret_cast<void (*)(Arguments...)>(original(routine));
  if (!try_to_serve(call)) next(arguments...);
}

template <Routine routine, class T>
void potrf(const char* uplo, Int n, T* a, Int ia, Int ja, Int desc_a, int* info) {
  const Call call{.routine = routine, .m = *n, .n = *n, .k = *n, .c = {a, desc_a, *ia, *ja, *uplo}};
  *info = 0;
  // The last is Fortran's length of `uplo`.
  serve_or_pass_on<routine>(call, uplo, n, a, ia, ja, desc_a, info, std::size_t{1});
}

template <Routine routine, class T>
void gemm(const char* trans_a, const char* trans_b, Int m, Int n, Int k, const T* alpha, T* a, Int ia, Int ja,
          Int desc_a, T* b, Int ib, Int jb, Int desc_b, const T* beta, T* c, Int ic, Int jc, Int desc_c) {
  const Call call{.routine = routine,
                  .m = *m,
                  .n = *n,
                  .k = *k,
                  .alpha = *alpha,
                  .beta = *beta,
                  .a = {a, desc_a, *ia, *ja, *trans_a},
                  .b = {b, desc_b, *ib, *jb, *trans_b},
                  .c = {c, desc_c, *ic, *jc}};
  serve_or_pass_on<routine>(call, trans_a, trans_b, m, n, k, alpha, a, ia, ja, desc_a, b, ib, jb, desc_b,
                            beta, c, ic, jc, desc_c);
}

}  // namespace

extern "C" {

void pspotrf_(const char* uplo, Int n, float* a, Int ia, Int ja, Int desc_a, int* info) {
  potrf<Routine::pspotrf>(uplo, n, a, ia, ja, desc_a, info);
}

void pdpotrf_(const char* uplo, Int n, double* a, Int ia, Int ja, Int desc_a, int* info) {
  potrf<Routine::pdpotrf>(uplo, n, a, ia, ja, desc_a, info);
}

void psgemm_(const char* trans_a, const char* trans_b, Int m, Int n, Int k, const float* alpha, float* a,
             Int ia, Int ja, Int desc_a, float* b, Int ib, Int jb, Int desc_b, const float* beta, float* c,
             Int ic, Int jc, Int desc_c) {
  gemm<Routine::psgemm>(trans_a, trans_b, m, n, k, alpha, a, ia, ja, desc_a, b, ib, jb, desc_b, beta, c, ic,
                        jc, desc_c);
}

void pdgemm_(const char* trans_a, const char* trans_b, Int m, Int n, Int k, const double* alpha, double* a,
             Int ia, Int ja, Int desc_a, double* b, Int ib, Int jb, Int desc_b, const double* beta, double* c,
             Int ic, Int jc, Int desc_c) {
  gemm<Routine::pdgemm>(trans_a, trans_b, m, n, k, alpha, a, ia, ja, desc_a, b, ib, jb, desc_b, beta, c, ic,
                        jc, desc_c);
}
}

}  // namespace orrery::scalapack
