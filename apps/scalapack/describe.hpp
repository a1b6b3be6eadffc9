// What the arguments of each family of routines mean. These functions do not communicate.
#pragma once

#include "arguments.hpp"

namespace orrery::scalapack::describe {

using Family = Problem(const Arguments&, Type);

Family gemm, symm, hemm, syrk, herk, syr2k, her2k, trmm, trsm, geadd, tradd, tranu, tranc;
Family potrf, potrs, posv, potri, trtri, getrf, getrs, gesv, getri, gels;
/// All the eigensolvers.
Family eigh;

}  // namespace orrery::scalapack::describe
