// Runs under mpirun, linked first. Each call is also given to ScaLAPACK itself, and whole local arrays are
// compared, so a write outside the submatrix shows too.

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <mpi.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

using Int = const int*;
template <class T>
using Potrf = void(const char*, Int, T*, Int, Int, Int, int*, std::size_t);
template <class T>
using Gemm = void(const char*, const char*, Int, Int, Int, const T*, T*, Int, Int, Int, T*, Int, Int, Int,
                  const T*, T*, Int, Int, Int);

extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridmap(int* context, int* map, int leading, int rows, int cols);
void Cblacs_gridinfo(int context, int* rows, int* cols, int* row, int* col);
void Cblacs_gridexit(int context);
// NOLINTEND(readability-identifier-naming)
Potrf<float> pspotrf_;
Potrf<double> pdpotrf_;
Gemm<float> psgemm_;
Gemm<double> pdgemm_;
}

namespace {

/// The definition in the library that has BLACS.
template <class Function>
Function* of_scalapack(const char* name) {
  Dl_info library{};
  dladdr(dlsym(RTLD_NEXT, "Cblacs_get"), &library);
  return reinterpret_cast<Function*>(dlsym(dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name));
}

/// Every rank draws the same.
class Dice {
 public:
  explicit Dice(unsigned seed) : random_{seed} {}
  int operator()(int least, int most) { return std::uniform_int_distribution{least, most}(random_); }

 private:
  std::mt19937 random_;
};

/// Of a random shape, over the ranks in a random order. A fifth rank stays outside.
struct Grid {
  explicit Grid(Dice& dice) {
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    std::vector<int> map(ranks);
    std::iota(map.begin(), map.end(), 0);
    for (int at = 1; at < ranks; ++at) std::swap(map[at], map[dice(0, at)]);
    rows = std::min(1 << dice(0, 2), std::min(ranks, 4));
    cols = std::min(ranks, 4) / rows;
    Cblacs_get(-1, 0, &context);
    Cblacs_gridmap(&context, map.data(), rows, rows, cols);
    int ignored = 0;
    Cblacs_gridinfo(context, &ignored, &ignored, &row, &col);
  }
  Grid(const Grid&) = delete;
  Grid& operator=(const Grid&) = delete;
  ~Grid() {
    if (row >= 0) Cblacs_gridexit(context);
  }

  int context = 0;
  int rows = 0;
  int cols = 0;
  int row = -1;
  int col = -1;
};

struct Dealing {
  int size;
  int first_block;
  int block;
  int source;

  std::vector<int> indices_on(int process, int processes) const {
    std::vector<int> indices;
    for (int index = 0; index < size; ++index) {
      const int number = index < first_block ? 0 : 1 + (index - first_block) / block;
      if ((source + number) % processes == process) indices.push_back(index);
    }
    return indices;
  }
};

template <class T>
struct Local {
  template <class Entry>
  Local(const Grid& grid, int type, Dealing rows, Dealing cols, Entry entry) {
    const std::vector<int> my_rows = rows.indices_on(grid.row, grid.rows);
    const std::vector<int> my_cols = cols.indices_on(grid.col, grid.cols);
    const int leading = static_cast<int>(my_rows.size()) + 1 + std::max(grid.row, 0);
    descriptor = {type,       grid.context, rows.size,   cols.size, rows.block,
                  cols.block, rows.source,  cols.source, leading};
    if (type == 2) descriptor.insert(descriptor.begin() + 4, {rows.first_block, cols.first_block});
    values.assign(leading * my_cols.size() + 1, 77);
    for (std::size_t j = 0; j < my_cols.size(); ++j) {
      for (std::size_t i = 0; i < my_rows.size(); ++i)
        values[i + j * leading] = static_cast<T>(entry(my_rows[i], my_cols[j]));
    }
  }

  std::vector<int> descriptor;
  std::vector<T> values;
};

template <class T>
void expect_close(const std::vector<T>& ours, const std::vector<T>& theirs) {
  const auto is_close = [](T a, T b) {
    return std::isnan(b) ? std::isnan(a) : std::abs(a - b) <= 5000 * std::numeric_limits<T>::epsilon();
  };
  EXPECT_TRUE(std::ranges::equal(ours, theirs, is_close));
}

double noise(int i, int j) { return std::sin(0.37 * i * j + i + 2 * j); }

enum class Flaw : std::uint8_t { none, minor, triangle, row, col, blocks, leading_dimension, order };

/// Returns INFO, or `outside` on a rank that is not in the grid.
template <class T>
int compare_potrf(Potrf<T>* ours, const char* name, unsigned seed, Flaw flaw, int outside) {
  SCOPED_TRACE(seed);
  Dice dice{seed};
  const Grid grid{dice};
  int n = flaw == Flaw::none && seed % 4 == 0 ? dice(1, 9) : dice(200, 450);
  const int block = dice(2, 130);
  const int top = block * dice(0, 2);
  const int left = block * dice(0, 2);
  const char triangle = flaw == Flaw::triangle ? 'X' : "LUlu"[dice(0, 3)];
  const int col_block = flaw == Flaw::blocks ? 1 : block;
  const auto entry = [&](int i, int j) {
    const int below = (i - top) - (j - left);
    if (below == 0) return flaw == Flaw::minor && i - top == 199 ? -1.0 : n;
    return (below > 0) == (std::toupper(triangle) == 'L') ? noise(i, j) : NAN;
  };
  Local<T> a{grid,
             1,
             {top + n + 3, block, block, dice(0, grid.rows - 1)},
             {left + n + 2, col_block, col_block, dice(0, grid.cols - 1)},
             entry};
  if (grid.row < 0) return outside;
  if (flaw == Flaw::leading_dimension && grid.row == 0 && grid.col == 0) a.descriptor[8] = 0;
  if (flaw == Flaw::order && grid.row == 0 && grid.col == 0) n = -1;
  const int ia = top + (flaw == Flaw::row ? 2 : 1);
  const int ja = left + (flaw == Flaw::col ? 2 : 1);
  std::vector<T> expected = a.values;
  std::array infos{1, 2};
  EXPECT_NE(ours, of_scalapack<Potrf<T>>(name));
  of_scalapack<Potrf<T>>(name)(&triangle, &n, expected.data(), &ia, &ja, a.descriptor.data(), infos.data(),
                               1);
  ours(&triangle, &n, a.values.data(), &ia, &ja, a.descriptor.data(), &infos[1], 1);
  EXPECT_EQ(infos[0], infos[1]);
  expect_close(a.values, expected);
  return infos[1];
}

TEST(Potrf, AgreesWithScalapackOnAnyLayout) {
  for (unsigned seed = 1; seed <= 5; ++seed) {
    EXPECT_EQ(compare_potrf<double>(pdpotrf_, "pdpotrf_", seed, Flaw::none, 0), 0);
    EXPECT_EQ(compare_potrf<float>(pspotrf_, "pspotrf_", 5 + seed, Flaw::none, 0), 0);
  }
}

TEST(Potrf, GivesScalapacksCodesOnEveryRank) {
  using enum Flaw;
  for (const auto& [flaw, info] : {std::pair{minor, 200},
                                   {triangle, -1},
                                   {row, -4},
                                   {col, -5},
                                   {blocks, -606},
                                   {leading_dimension, -609},
                                   {order, -2}})
    EXPECT_EQ(compare_potrf<double>(pdpotrf_, "pdpotrf_", 1, flaw, info), info);
}

template <class T>
struct Operand {
  /// Lies anywhere in a larger matrix.
  template <class Entry>
  Operand(const Grid& grid, Dice& dice, char letter, std::array<int, 2> used, Entry entry)
      : type{dice(1, 2)},
        row{dice(1, 40)},
        col{dice(1, 40)},
        local{grid, type, dealing(dice, row + used[letter == 'N' ? 0 : 1], grid.rows),
              dealing(dice, col + used[letter == 'N' ? 1 : 0], grid.cols), entry} {}

  Dealing dealing(Dice& dice, int size, int processes) const {
    const int block = dice(0, 5) == 0 ? 1000 : dice(1, 130);
    return {size, type == 1 ? block : dice(1, 130), block, dice(0, processes - 1)};
  }

  int type;
  int row;
  int col;
  Local<T> local;
};

template <class T>
void compare_gemm(Gemm<T>* ours, const char* name, unsigned seed) {
  SCOPED_TRACE(seed);
  Dice dice{seed};
  const Grid grid{dice};
  const int m = dice(1, 450);
  const int n = dice(1, 450);
  const int k = dice(1, 450);
  const char op_a = "NTC"[seed % 3];
  const char op_b = "NT"[seed % 2];
  const T alpha = 0.25;
  const T beta = dice(0, 1) == 0 ? 0 : -0.5;
  Operand<T> a{grid, dice, op_a, {m, k}, noise};
  Operand<T> b{grid, dice, op_b, {k, n}, noise};
  Operand<T> c{grid, dice, 'N', {m, n}, [&](int i, int j) { return beta == 0 ? NAN : noise(i, j); }};
  if (grid.row < 0) return;
  const auto result_of = [&](Gemm<T>* gemm) {
    std::vector<T> result = c.local.values;
    gemm(&op_a, &op_b, &m, &n, &k, &alpha, a.local.values.data(), &a.row, &a.col, a.local.descriptor.data(),
         b.local.values.data(), &b.row, &b.col, b.local.descriptor.data(), &beta, result.data(), &c.row,
         &c.col, c.local.descriptor.data());
    return result;
  };
  const std::vector<T> expected = result_of(of_scalapack<Gemm<T>>(name));
  expect_close(result_of(ours), expected);
}

TEST(Gemm, AgreesWithScalapackOnAnyLayout) {
  for (unsigned seed = 1; seed <= 6; ++seed) {
    compare_gemm<double>(pdgemm_, "pdgemm_", seed);
    compare_gemm<float>(psgemm_, "psgemm_", 6 + seed);
  }
}

}  // namespace
