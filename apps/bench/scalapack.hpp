// Just enough of ScaLAPACK to compare with it. Debian ships no header.
#pragma once

#include <algorithm>
#include <array>
#include <complex>
#include <cstddef>
#include <vector>

extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinit(int* context, const char* order, int rows, int cols);
void Cblacs_gridinfo(int context, int* rows, int* cols, int* row, int* col);
void Cblacs_gridexit(int context);
// NOLINTEND(readability-identifier-naming)
int numroc_(const int* n, const int* block, const int* process, const int* first, const int* processes);
void pdpotrf_(const char* triangle, const int* n, double* a, const int* i, const int* j,
              const int* descriptor, int* info, std::size_t);
void pzpotrf_(const char* triangle, const int* n, std::complex<double>* a, const int* i, const int* j,
              const int* descriptor, int* info, std::size_t);
void pdgetrf_(const int* m, const int* n, double* a, const int* i, const int* j, const int* descriptor,
              int* pivots, int* info);
void pdgeqrf_(const int* m, const int* n, double* a, const int* i, const int* j, const int* descriptor,
              double* tau, double* work, const int* room, int* info);
void pdtrtri_(const char* triangle, const char* diagonal, const int* n, double* a, const int* i, const int* j,
              const int* descriptor, int* info, std::size_t, std::size_t);
void pdsyevd_(const char* job, const char* triangle, const int* n, double* a, const int* ia, const int* ja,
              const int* descriptor_a, double* values, double* z, const int* iz, const int* jz,
              const int* descriptor_z, double* work, const int* room, int* integers, const int* integer_room,
              int* info, std::size_t, std::size_t);
void pzheevd_(const char* job, const char* triangle, const int* n, std::complex<double>* a, const int* ia,
              const int* ja, const int* descriptor_a, double* values, std::complex<double>* z, const int* iz,
              const int* jz, const int* descriptor_z, std::complex<double>* work, const int* room,
              double* reals, const int* real_room, int* integers, const int* integer_room, int* info,
              std::size_t, std::size_t);
void pdgemm_(const char* op_a, const char* op_b, const int* m, const int* n, const int* k,
             const double* alpha, const double* a, const int* ia, const int* ja, const int* descriptor_a,
             const double* b, const int* ib, const int* jb, const int* descriptor_b, const double* beta,
             double* c, const int* ic, const int* jc, const int* descriptor_c);
}

namespace orrery::bench {

/// All of MPI_COMM_WORLD, row by row.
struct BlacsGrid {
  BlacsGrid(int grid_rows, int grid_cols) {
    Cblacs_get(-1, 0, &context);
    Cblacs_gridinit(&context, "Row", grid_rows, grid_cols);
    Cblacs_gridinfo(context, &rows, &cols, &row, &col);
  }
  BlacsGrid(const BlacsGrid&) = delete;
  BlacsGrid& operator=(const BlacsGrid&) = delete;
  ~BlacsGrid() { Cblacs_gridexit(context); }

  int context = 0;
  int rows = 0;
  int cols = 0;
  int row = 0;
  int col = 0;
};

/// Of the complex routines it has only `potrf` and `heevd`. Those that return an int return INFO.
template <class T = double>
class ScalapackMatrix {
 public:
  ScalapackMatrix(const BlacsGrid& grid, int rows, int cols, int block)
      : grid_{grid},
        block_{block},
        local_rows_{numroc_(&rows, &block, &grid.row, &zero, &grid.rows)},
        local_cols_{numroc_(&cols, &block, &grid.col, &zero, &grid.cols)},
        descriptor_{1, grid.context, rows, cols, block, block, 0, 0, std::max(1, local_rows_)},
        values_(static_cast<std::size_t>(descriptor_[8]) * local_cols_ + 1) {}

  /// Calls `visit(row, col, entry)` for each entry on this rank.
  template <class Visit>
  void for_each(Visit visit) {
    for (int j = 0; j < local_cols_; ++j) {
      const int col = (j / block_ * grid_.cols + grid_.col) * block_ + j % block_;
      for (int i = 0; i < local_rows_; ++i) {
        const int row = (i / block_ * grid_.rows + grid_.row) * block_ + i % block_;
        visit(row, col, values_[i + static_cast<std::size_t>(j) * local_rows_]);
      }
    }
  }

  /// This rank's entries.
  std::vector<T>& values() { return values_; }
  int* descriptor() { return descriptor_.data(); }

  /// Factors the lower triangle.
  int potrf() {
    int info = 0;
    if constexpr (std::is_same_v<T, double>) {
      pdpotrf_("L", &descriptor_[2], values_.data(), &one, &one, descriptor_.data(), &info, 1);
    } else {
      pzpotrf_("L", &descriptor_[2], values_.data(), &one, &one, descriptor_.data(), &info, 1);
    }
    return info;
  }

  int getrf() {
    int info = 0;
    std::vector<int> pivots(local_rows_ + block_);
    pdgetrf_(&descriptor_[2], &descriptor_[3], values_.data(), &one, &one, descriptor_.data(), pivots.data(),
             &info);
    return info;
  }

  int geqrf() {
    int info = 0;
    const int room = block_ * (local_rows_ + local_cols_ + block_);
    std::vector<double> tau(local_cols_ + 1);
    work_.resize(room);
    pdgeqrf_(&descriptor_[2], &descriptor_[3], values_.data(), &one, &one, descriptor_.data(), tau.data(),
             work_.data(), &room, &info);
    return info;
  }

  /// Inverts the lower triangle.
  int trtri() {
    int info = 0;
    pdtrtri_("L", "N", &descriptor_[2], values_.data(), &one, &one, descriptor_.data(), &info, 1, 1);
    return info;
  }

  /// Solves the eigenproblem of the lower triangle.
  int heevd(std::vector<double>& eigenvalues, ScalapackMatrix& vectors) {
    int info = 0;
    std::array rooms{-1, -1, -1};
    std::vector<double> reals(4);
    std::vector<int> integers(4);
    const auto call = [&] {
      if constexpr (std::is_same_v<T, double>) {
        pdsyevd_("V", "L", &descriptor_[2], values_.data(), &one, &one, descriptor_.data(),
                 eigenvalues.data(), vectors.values_.data(), &one, &one, descriptor_.data(), work_.data(),
                 rooms.data(), integers.data(), &rooms[2], &info, 1, 1);
      } else {
        pzheevd_("V", "L", &descriptor_[2], values_.data(), &one, &one, descriptor_.data(),
                 eigenvalues.data(), vectors.values_.data(), &one, &one, descriptor_.data(), work_.data(),
                 rooms.data(), reals.data(), &rooms[1], integers.data(), &rooms[2], &info, 1, 1);
      }
    };
    work_.resize(4);
    call();
    // The answer to a query falls short of what the routines use.
    const int spare = 4 * block_ * (local_rows_ + local_cols_ + block_);
    rooms = {static_cast<int>(std::real(work_[0])) + spare, static_cast<int>(reals[0]) + spare, integers[0]};
    work_.resize(rooms[0]);
    reals.resize(rooms[1]);
    integers.resize(rooms[2]);
    call();
    return info;
  }

  /// This = alpha op(a) op(b) + beta this, where each op is 'N' or 'T'.
  void gemm(double alpha, const ScalapackMatrix& a, char op_a, const ScalapackMatrix& b, char op_b,
            double beta) {
    pdgemm_(&op_a, &op_b, &descriptor_[2], &descriptor_[3], &a.descriptor_[op_a == 'N' ? 3 : 2], &alpha,
            a.values_.data(), &one, &one, a.descriptor_.data(), b.values_.data(), &one, &one,
            b.descriptor_.data(), &beta, values_.data(), &one, &one, descriptor_.data());
  }

 private:
  static constexpr int zero = 0;
  static constexpr int one = 1;

  const BlacsGrid& grid_;
  int block_;
  int local_rows_;
  int local_cols_;
  std::array<int, 9> descriptor_;
  std::vector<T> values_;
  std::vector<T> work_;
};

}  // namespace orrery::bench
