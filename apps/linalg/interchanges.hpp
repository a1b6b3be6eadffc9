#pragma once

#include <orrery/linalg/lu.hpp>

#include "blas_tasks.hpp"

namespace orrery::linalg {

/// The piece that holds the pivots of step k.
Piece<std::int64_t> pivots_of_step(const Pivots& pivots, std::int64_t k);

/// Applies the row interchanges of a factorisation's steps to the columns of a matrix.
///
/// The interchanges of a step take rows of its top piece down, and bring any rows up; none goes from one
/// lower piece to another. So each other rank that owns pieces of a column needs only the top piece, and
/// answers with one tile of rows.
template <class T>
class Interchanges {
 public:
  /// The rows of B must be cut as those of the pivots' panels are.
  Interchanges(TileTasks& tasks, const Pivots& pivots, const Tiling<T>& B);

  /// Those of step k in column j. A transposing op undoes them.
  void submit(const TaskOptions& options, std::int64_t k, std::int64_t j, Op op = Op::none);

 private:
  TileTasks& tasks_;
  const Pivots& pivots_;
  const Tiling<T>& matrix_;
  /// A tile for each rank and column.
  TiledMatrix<T> answers_;
};

}  // namespace orrery::linalg
