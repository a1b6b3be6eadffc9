#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include <orrery/input_error.hpp>
#include <orrery/linalg.hpp>

/// Reads and writes tiled matrices as NumPy, HDF5, Matrix Market and delimited text files. All calls are
/// collective, wait for the tasks on the matrix, and throw the same `InputError` on every rank. No rank holds
/// more of a matrix than its own tiles and, while it writes text, one column of tiles.
namespace orrery::io {

class MatrixReader;

/// An open file whose header has been read. Use it to learn about a matrix before you make room for it.
class ORRERY_API MatrixFile {
 public:
  /// Every rank must see the file under this name. `FILE:NAME` selects one array of an `.npz` or HDF5 file.
  /// @param warn Gets each doubt about the file, on rank 0. By default they go to standard error.
  MatrixFile(Runtime& runtime, std::filesystem::path path, std::function<void(const std::string&)> warn = {});

  const std::filesystem::path& path() const { return path_; }
  Size size() const;
  bool is_complex() const;
  /// Returns whether it is a binary file of single precision.
  bool is_single() const;
  /// Returns whether it stores one triangle of a real symmetric or a Hermitian matrix.
  bool is_one_triangle() const;

  /// Overwrites a matrix of its size, with any tiles and owners. A real file may go into a complex matrix.
  template <class T>
  void read(TiledMatrix<T>& A, Runtime::Site site = Runtime::Site::current());
  /// Overwrites only the tiles on and below the diagonal, which must be square. If the file has both
  /// triangles, it must be Hermitian up to rounding, and checking that takes as much memory again.
  template <class T>
  void read_hermitian(TiledMatrix<T>& A, Runtime::Site site = Runtime::Site::current());

  /// Throws `InputError` if the dense matrix is larger than the memory of all ranks, and they cannot spill.
  void require_room(std::size_t entry_bytes) const;

 private:
  /// If `mirrored` is not null, it receives the adjoint of the upper triangle, and A only the lower one.
  template <class T>
  void read_tiles(TiledMatrix<T>& A, TiledMatrix<T>* mirrored, Runtime::Site site);
  void warn(const std::string& message) const;

  Runtime* runtime_;
  std::filesystem::path path_;
  std::function<void(const std::string&)> warn_;
  std::shared_ptr<MatrixReader> reader_;
};

/// Returns the matrix in a file, with the layout that `linalg::make_matrix` gives for the algorithm.
template <class T = double>
TiledMatrix<T> load(Runtime& runtime, const std::filesystem::path& path,
                    linalg::Algorithm algorithm = linalg::Algorithm::any,
                    Runtime::Site site = Runtime::Site::current()) {
  MatrixFile file{runtime, path};
  file.require_room(sizeof(T));
  TiledMatrix<T> A = linalg::make_matrix<T>(runtime, file.size(), algorithm, site);
  file.read(A, site);
  return A;
}

/// Overwrites a matrix that has the file's size.
template <class T>
void load(const std::filesystem::path& path, TiledMatrix<T>& A,
          Runtime::Site site = Runtime::Site::current()) {
  MatrixFile{A.runtime(), path}.read(A, site);
}

/// Writes the matrix that a view stands for. The name's ending selects the format: `.npy`, `.h5` or `.hdf5`,
/// `.csv`, or else Matrix Market. The file is replaced only once it is whole. In a prediction, nothing is
/// written.
/// @throws TaskError If a task that writes the entries has failed.
template <class T>
ORRERY_API void save(const std::filesystem::path& path, const TiledView<T>& A,
                     Runtime::Site site = Runtime::Site::current());

}  // namespace orrery::io
