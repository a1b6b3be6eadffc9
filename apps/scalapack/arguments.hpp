#pragma once

#include <type_traits>

#include "problem.hpp"

namespace orrery::scalapack {

/// The arguments of any routine, by ScaLAPACK's names. Those that the routine does not have are null.
struct Arguments {
  const char *side, *uplo, *trans, *transa, *transb, *diag, *jobz, *range;
  const int *m, *n, *k, *nrhs, *ibtype, *il, *iu;
  const void *alpha, *beta, *vl, *vu, *abstol, *orfac;
  void *a, *b, *c, *z;
  const int *ia, *ja, *desca, *ib, *jb, *descb, *ic, *jc, *descc, *iz, *jz, *descz;
  void *w, *gap, *work, *rwork;
  const int *lwork, *lrwork, *liwork;
  /// `found` is the `M` of the eigensolvers.
  int *ipiv, *iwork, *found, *nz, *ifail, *iclustr, *info;
};

/// A row of the table of routines.
struct Routine {
  /// Without Fortran's underscore.
  const char* name;
  Type type;
  Problem (*describe)(const Arguments&, Type);
  /// Calls ScaLAPACK's routine.
  void (*pass_on)(const Arguments&);
};

/// Reads a real argument that has the precision of `type`.
inline double real_at(const void* argument, Type type, int index = 0) {
  return is_single(type) ? static_cast<const float*>(argument)[index]
                         : static_cast<const double*>(argument)[index];
}

}  // namespace orrery::scalapack
