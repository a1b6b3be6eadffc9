// The table of the routines that stand in for ScaLAPACK's.

#include <cstddef>

#include "calls.hpp"
#include "describe.hpp"
#include "originals.hpp"

// ORRERY_EACH(f, x, y, ...) is f(x), f(y), ..., for up to 40 names.
#define ORRERY_EACH(f, ...) ORRERY_SCAN(ORRERY_SCAN(ORRERY_SCAN(ORRERY_FIRST(f, __VA_ARGS__))))
#define ORRERY_FIRST(f, x, ...) f(x) __VA_OPT__(, ORRERY_REST ORRERY_CALL(f, __VA_ARGS__))
#define ORRERY_REST() ORRERY_FIRST
#define ORRERY_CALL ()
#define ORRERY_SCAN(...) ORRERY_SCAN4(ORRERY_SCAN4(ORRERY_SCAN4(__VA_ARGS__)))
#define ORRERY_SCAN4(...) ORRERY_SAME(ORRERY_SAME(ORRERY_SAME(__VA_ARGS__)))
#define ORRERY_SAME(...) __VA_ARGS__

// NOLINTBEGIN(bugprone-macro-parentheses): the parameters are names.
#define ORRERY_DECLARE(x) decltype(Arguments::x) x
#define ORRERY_KEEP(x) arguments.x = x
#define ORRERY_GIVE(x) given.x

/// Defines the routine `name`, whose entries have the type `t`. Its arguments follow the family.
#define ORRERY_ROUTINE(t, name, family, ...)                                                          \
  extern "C" void name##_(ORRERY_EACH(ORRERY_DECLARE, __VA_ARGS__)) {                                 \
    static constexpr Routine routine{#name, Type::t, describe::family, [](const Arguments& given) {   \
                                       static void* const function = original(#name "_");             \
                                       call_fortran(function, ORRERY_EACH(ORRERY_GIVE, __VA_ARGS__)); \
                                     }};                                                              \
    Arguments arguments{};                                                                            \
    ORRERY_EACH(ORRERY_KEEP, __VA_ARGS__);                                                            \
    serve_or_pass_on(routine, arguments);                                                             \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define ORRERY_REAL(stem, ...) \
  ORRERY_ROUTINE(s, ps##stem, __VA_ARGS__) ORRERY_ROUTINE(d, pd##stem, __VA_ARGS__)
#define ORRERY_COMPLEX(stem, ...) \
  ORRERY_ROUTINE(c, pc##stem, __VA_ARGS__) ORRERY_ROUTINE(z, pz##stem, __VA_ARGS__)
#define ORRERY_ALL(stem, ...) ORRERY_REAL(stem, stem, __VA_ARGS__) ORRERY_COMPLEX(stem, stem, __VA_ARGS__)

// Arguments that always come together.
#define A a, ia, ja, desca
#define B b, ib, jb, descb
#define C c, ic, jc, descc
#define Z z, iz, jz, descz
#define WORK work, lwork
#define RWORK rwork, lrwork
#define IWORK iwork, liwork
#define RANGE vl, vu, il, iu
#define EXPERT RANGE, abstol, found, nz, w, orfac, Z
#define CLUSTERS ifail, iclustr, gap

namespace orrery::scalapack {
namespace {

/// Fortran also passes the length of each letter, and a routine has at most four.
template <class... Pointers>
void call_fortran(void* function, Pointers... pointers) {
  using Length = std::size_t;
  reinterpret_cast<void (*)(Pointers..., Length, Length, Length, Length)>(function)(pointers..., 1, 1, 1, 1);
}

}  // namespace

// clang-format off
ORRERY_ALL    (gemm,         transa, transb, m, n, k, alpha, A, B, beta, C)
ORRERY_ALL    (symm,         side, uplo, m, n, alpha, A, B, beta, C)
ORRERY_COMPLEX(hemm,  hemm,  side, uplo, m, n, alpha, A, B, beta, C)
ORRERY_ALL    (syrk,         uplo, trans, n, k, alpha, A, beta, C)
ORRERY_COMPLEX(herk,  herk,  uplo, trans, n, k, alpha, A, beta, C)
ORRERY_ALL    (syr2k,        uplo, trans, n, k, alpha, A, B, beta, C)
ORRERY_COMPLEX(her2k, her2k, uplo, trans, n, k, alpha, A, B, beta, C)
ORRERY_ALL    (trmm,         side, uplo, transa, diag, m, n, alpha, A, B)
ORRERY_ALL    (trsm,         side, uplo, transa, diag, m, n, alpha, A, B)
ORRERY_ALL    (geadd,        trans, m, n, alpha, A, beta, C)
ORRERY_ALL    (tradd,        uplo, trans, m, n, alpha, A, beta, C)
ORRERY_REAL   (tran,  tranu, m, n, alpha, A, beta, C)
ORRERY_COMPLEX(tranu, tranu, m, n, alpha, A, beta, C)
ORRERY_COMPLEX(tranc, tranc, m, n, alpha, A, beta, C)

ORRERY_ALL    (potrf,        uplo, n, A, info)
ORRERY_ALL    (potrs,        uplo, n, nrhs, A, B, info)
ORRERY_ALL    (posv,         uplo, n, nrhs, A, B, info)
ORRERY_ALL    (potri,        uplo, n, A, info)
ORRERY_ALL    (trtri,        uplo, diag, n, A, info)
ORRERY_ALL    (getrf,        m, n, A, ipiv, info)
ORRERY_ALL    (getrs,        trans, n, nrhs, A, ipiv, B, info)
ORRERY_ALL    (gesv,         n, nrhs, A, ipiv, B, info)
ORRERY_ALL    (getri,        n, A, ipiv, WORK, IWORK, info)
ORRERY_ALL    (gels,         trans, m, n, nrhs, A, B, WORK, info)

ORRERY_REAL   (syev,  eigh,  jobz, uplo, n, A, w, Z, WORK, info)
ORRERY_COMPLEX(heev,  eigh,  jobz, uplo, n, A, w, Z, WORK, RWORK, info)
ORRERY_REAL   (syevd, eigh,  jobz, uplo, n, A, w, Z, WORK, IWORK, info)
ORRERY_COMPLEX(heevd, eigh,  jobz, uplo, n, A, w, Z, WORK, RWORK, IWORK, info)
ORRERY_REAL   (syevr, eigh,  jobz, range, uplo, n, A, RANGE, found, nz, w, Z, WORK, IWORK, info)
ORRERY_COMPLEX(heevr, eigh,  jobz, range, uplo, n, A, RANGE, found, nz, w, Z, WORK, RWORK, IWORK, info)
ORRERY_REAL   (syevx, eigh,  jobz, range, uplo, n, A, EXPERT, WORK, IWORK, CLUSTERS, info)
ORRERY_COMPLEX(heevx, eigh,  jobz, range, uplo, n, A, EXPERT, WORK, RWORK, IWORK, CLUSTERS, info)
ORRERY_REAL   (sygvx, eigh,  ibtype, jobz, range, uplo, n, A, B, EXPERT, WORK, IWORK, CLUSTERS, info)
ORRERY_COMPLEX(hegvx, eigh,  ibtype, jobz, range, uplo, n, A, B, EXPERT, WORK, RWORK, IWORK, CLUSTERS, info)
// clang-format on

}  // namespace orrery::scalapack
