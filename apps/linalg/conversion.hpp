// The task that converts a piece to another type.
#pragma once

#include "tile_tasks.hpp"

namespace orrery::linalg {

/// How a conversion scales its rows and columns, if it does.
struct Scaling {
  /// One rank-local vector of factors, or none.
  std::vector<Handle<Vector<double>>> factors;
  /// Where those of the piece's first row and first column are in it.
  std::int64_t row = 0;
  std::int64_t col = 0;
  /// If set, whether the task must run on a CUDA device or elsewhere.
  std::optional<bool> on_cuda;
};

template <class From, class To>
void submit_conversion(TileTasks& tasks, const TaskOptions& options, const Piece<From>& from,
                       const Scaling& scaling, const Piece<To>& to);

}  // namespace orrery::linalg
