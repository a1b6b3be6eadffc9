#pragma once

#include <orrery/test_matrices.hpp>

#include "job.hpp"

namespace orrery::cli {

/// A matrix that is read or generated, and that a run may overwrite. Every call is collective.
template <class T>
class InputMatrix {
 public:
  /// With `Tiles::lower` it is Hermitian, and if generated, positive definite.
  InputMatrix(const Job& job, const Source& source, linalg::Stream stream, Tiles which = Tiles::all)
      : matrix{job.make_matrix<T>(source.size)}, stream_{stream}, which_{which} {
    if (!source.file) {
      together(job.runtime(), [this] { generate(); });
      return;
    }
    which == Tiles::lower ? source.file->read_hermitian(matrix, no_site) : source.file->read(matrix, no_site);
  }

  /// Lets `restore` be called. A matrix from a file is then kept twice.
  void keep_for(const Job& job, const Source& source) {
    if (!source.file || job.options().repeat == 1) return;
    saved_.emplace(job.make_matrix<T>(source.size));
    together(job.runtime(), [this] { copy(matrix, *saved_); });
  }
  /// Puts the entries back, in host memory alone. Call it within `together`.
  void restore() { saved_ ? copy(*saved_, matrix) : generate(); }

  TiledMatrix<T> matrix;

 private:
  void generate() {
    const auto entry = [this, n = matrix.size().rows](std::int64_t i, std::int64_t j) {
      return which_ == Tiles::lower ? linalg::positive_definite_number<T>(n, i, j)
                                    : linalg::random_number<T>(stream_, i, j);
    };
    matrix.generate(entry, which_, no_site);
  }
  void copy(const TiledMatrix<T>& from, TiledMatrix<T>& to) const {
    Runtime& runtime = from.runtime();
    {
      const auto skipping = runtime.allow_skipping();
      for (const auto [i, j] : to.tiles_here(which_)) runtime.drop_copies(to(i, j), no_site);
    }
    for (const auto [i, j] : from.owned_tiles(which_))
      Matrix<T>::copy(*runtime.read(from(i, j), no_site), *runtime.overwrite(to(i, j), no_site));
  }

  linalg::Stream stream_;
  Tiles which_;
  std::optional<TiledMatrix<T>> saved_;
};

}  // namespace orrery::cli
