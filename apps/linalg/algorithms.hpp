// What the public routines submit, with the counts of the work that it took.
#pragma once

#include <orrery/linalg.hpp>

#include "tile_tasks.hpp"

namespace orrery::linalg {

template <class Arithmetic>
struct Codelets;

/// Throws UsageError unless `cholesky_solve` accepts the two.
template <class T>
void require_solvable(const TiledMatrix<T>& L, const TiledMatrix<T>& B);

/// `Do` has the codelets.
template <class T, class Do = Codelets<T>>
Effort submit_cholesky(TiledMatrix<T>& A, Step only, Runtime::Site site = {});
template <class T, class Do = Codelets<T>>
Effort submit_solve(const TiledMatrix<T>& L, TiledMatrix<T>& B, Step only, Runtime::Site site = {});
template <class T>
Effort submit_gemm(T alpha, const TiledMatrix<T>& A, Op op_a, const TiledMatrix<T>& B, Op op_b, T beta,
                   TiledMatrix<T>& C, Step only, Runtime::Site site = {});

}  // namespace orrery::linalg
