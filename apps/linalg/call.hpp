// What every public routine does around its algorithm.
#pragma once

#include <functional>
#include <initializer_list>
#include <string>

#include "blas_tasks.hpp"

namespace orrery::linalg {

/// "3 x 4"
std::string to_text(Size size);
/// Each throws UsageError, which calls the matrix `what`.
void require_size(const char* what, Size size, Size wanted);
void require_square(const char* what, Size size);
void require_general(const char* what, const Region& region);
void require_triangle(const char* what, const Region& region);
/// For a square matrix and its right-hand sides.
void require_system(Size matrix, const Region& sides);
/// Whether two regions of one matrix may have a stored entry in common.
bool overlap(const Region& a, const Region& b);

template <class T>
struct Call {
  /// Throws UsageError unless the views belong to one runtime, none has a split tile, and the result overlaps
  /// no input.
  static void check(const std::vector<TiledView<T>>& inputs, const TiledView<T>& result);

  /// It checks the views.
  Call(std::vector<TiledView<T>> read, const TiledView<T>& written, Site call_site);

  /// Runs the algorithm while the tiles are lent to the drivers of their GPUs. If it is only one of its
  /// steps, they stay with their owners, since they would leave the GPU between steps and return.
  void submit(const std::function<void(BlasTasks<T>&)>& algorithm, Step step = {}) const;

  std::vector<TiledView<T>> inputs;
  TiledView<T> result;
  Site site;
};

/// An unwritten matrix for an algorithm's own use, whose pieces lie with those of a view as far as can be.
template <class T>
class Workspace {
 public:
  /// Its tiles end where the tiles of the two cuts do.
  Workspace(TileTasks& tasks, const TiledView<T>& like, const Cuts& rows, const Cuts& cols);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() { tasks_.forget(&matrix_); }

  const TiledView<T>& view() const { return view_; }

 private:
  TileTasks& tasks_;
  TiledMatrix<T> matrix_;
  TiledView<T> view_;
};

/// Calls `algorithm` with B in those rows, or if its tiles end elsewhere, with a copy that it then copies
/// back.
template <class T>
void with_rows_cut(BlasTasks<T>& tasks, const TiledView<T>& B, const Cuts& rows,
                   const std::type_identity_t<std::function<void(const Tiling<T>&)>>& algorithm);

}  // namespace orrery::linalg
