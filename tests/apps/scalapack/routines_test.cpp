// Every routine on random grids and layouts. It runs under mpirun.

#include <cstdlib>
#include <utility>

#include "trial.hpp"

namespace scalapack_test {
namespace {

Number noise(int i, int j) {
  return {std::sin(0.37 * i * j + i + 2 * j), std::cos(0.61 * i * j + 3 * i + j)};
}

/// The entries of the other triangle must not be read. `step` is that between the entries of the diagonal.
Entry triangle(char uplo, double corner, double step = 0) {
  return [=](int i, int j) -> Number {
    if (i == j) return corner + step * i;
    return (i > j) == (std::toupper(uplo) == 'L') ? noise(i, j) / 500.0 : NAN;
  };
}

/// Most sizes span several of Orrery's tiles.
int size(Trial& trial) { return trial.dice(0, 4) == 0 ? trial.dice(1, 9) : trial.dice(130, 300); }

/// PBLAS takes any submatrix.
Placement anywhere(Trial& trial) {
  Dice& dice = trial.dice;
  const int type = dice(1, 2);
  const auto dealing = [&](int processes) {
    const int block = dice(0, 5) == 0 ? 1000 : dice(5, 130);
    return Dealing{dice(0, 40), type == 1 ? block : dice(1, 130), block, dice(0, processes - 1)};
  };
  return {type, dealing(trial.grid.rows), dealing(trial.grid.cols)};
}

/// The solvers need square blocks, and submatrices that start with one.
Placement aligned(Trial& trial) {
  const int block = trial.dice(8, 130);
  const auto dealing = [&](int processes) {
    return Dealing{block * trial.dice(0, 2), block, block, trial.dice(0, processes - 1)};
  };
  return {1, dealing(trial.grid.rows), dealing(trial.grid.cols)};
}

std::array<int, 2> stored(char op, int rows, int cols) {
  return op == 'N' ? std::array{rows, cols} : std::array{cols, rows};
}

constexpr Number alpha{0.25, 0.5};

/// Adds beta and C. With a beta of 0, C must not be read.
void add_result(Trial& trial, int rows, int cols, bool is_beta_real = false) {
  const Number beta = trial.dice(0, 2) == 0 ? 0 : Number{-0.5, 0.25};
  trial.numbers({beta}, is_beta_real);
  trial.matrix(anywhere(trial), {rows, cols}, [&](int i, int j) { return beta == 0.0 ? NAN : noise(i, j); });
}

/// Calls `add_arguments(trial, stem)` and compares, for each of the routines in each of the types.
/// Many ranks are slow on few cores, so without TEST_SEEDS they take the types in turn.
void for_each(std::string_view types, std::initializer_list<std::string> stems,
              const std::function<void(Trial&, const std::string&)>& add_arguments) {
  const char* wish = std::getenv("TEST_SEEDS");
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  static std::size_t turn = 0;
  for (int round = 0; round < (wish != nullptr ? std::stoi(wish) : 1); ++round) {
    for (const std::string& stem : stems) {
      for (const char type : wish != nullptr || ranks <= 2 ? types : types.substr(turn++ % types.size(), 1)) {
        const unsigned seed =
            std::accumulate(stem.begin(), stem.end(), 1000 * (10 * round + ranks) + 50 * type);
        SCOPED_TRACE(seed);
        Trial trial{type, seed};
        add_arguments(trial, stem);
        trial.compare(stem);
      }
    }
  }
}

TEST(Served, GeneralProducts) {
  for_each("sdcz", {"gemm"}, [](Trial& trial, const std::string& /*stem*/) {
    const auto [m, n, k] = std::array{size(trial), size(trial), size(trial)};
    const auto [op_a, op_b] = std::array{trial.dice.of("NTC"), trial.dice.of("NTC")};
    trial.letters({op_a, op_b});
    trial.sizes({m, n, k});
    trial.numbers({alpha});
    trial.matrix(anywhere(trial), stored(op_a, m, k), noise);
    trial.matrix(anywhere(trial), stored(op_b, k, n), noise);
    add_result(trial, m, n);
  });
}

TEST(Served, ProductsWithATriangle) {
  const auto add_arguments = [](Trial& trial, const std::string& stem) {
    const auto [m, n] = std::array{size(trial), size(trial)};
    const auto [side, uplo] = std::array{trial.dice.of("LR"), trial.dice.of("LUlu")};
    const int order = side == 'L' ? m : n;
    const bool is_in_place = stem.starts_with("tr");
    trial.letters({side, uplo});
    if (is_in_place) trial.letters({trial.dice.of("NTC"), trial.dice.of("NU")});
    trial.sizes({m, n});
    trial.numbers({alpha});
    trial.matrix(anywhere(trial), {order, order}, triangle(uplo, 2));
    trial.matrix(anywhere(trial), {m, n}, noise);
    if (!is_in_place) add_result(trial, m, n);
  };
  for_each("sdcz", {"symm", "trmm", "trsm"}, add_arguments);
  for_each("cz", {"hemm"}, add_arguments);
}

TEST(Served, RankUpdates) {
  const auto add_arguments = [](Trial& trial, const std::string& stem) {
    const auto [n, k] = std::array{size(trial), size(trial)};
    const bool is_hermitian = stem.starts_with("he");
    const char op = trial.dice.of(is_hermitian ? "NC" : trial.is_complex() ? "NT" : "NTC");
    trial.letters({trial.dice.of("LU"), op});
    trial.sizes({n, k});
    trial.numbers({alpha}, stem == "herk");
    trial.matrix(anywhere(trial), stored(op, n, k), noise);
    if (stem.ends_with("2k"))
      trial.matrix(anywhere(trial), stored(op, n, k), [](int i, int j) { return noise(j, i + 1); });
    add_result(trial, n, n, is_hermitian);
  };
  for_each("sdcz", {"syrk", "syr2k"}, add_arguments);
  for_each("cz", {"herk", "her2k"}, add_arguments);
}

TEST(Served, Sums) {
  const auto add_arguments = [](Trial& trial, const std::string& stem) {
    const auto [m, n] = std::array{size(trial), size(trial)};
    const char op = stem.ends_with("add") ? trial.dice.of("NTC") : 'T';
    if (stem == "tradd") trial.letters({trial.dice.of("LU")});
    if (stem.ends_with("add")) trial.letters({op});
    trial.sizes({m, n});
    trial.numbers({alpha});
    trial.matrix(anywhere(trial), stored(op, m, n), noise);
    add_result(trial, m, n);
  };
  for_each("sdcz", {"geadd", "tradd"}, add_arguments);
  for_each("sd", {"tran"}, add_arguments);
  for_each("cz", {"tranu", "tranc"}, add_arguments);
}

TEST(Served, CholeskyAndTriangularInverses) {
  for_each("sdcz", {"potrf", "potrs", "posv", "potri", "trtri"}, [](Trial& trial, const std::string& stem) {
    const auto [n, sides] = std::array{size(trial), size(trial)};
    const bool solves = stem == "potrs" || stem == "posv";
    const char uplo = trial.dice.of("LUlu");
    const Placement place = aligned(trial);
    trial.letters({uplo});
    if (stem == "trtri") trial.letters({trial.dice.of("NU")});
    trial.sizes({n});
    if (solves) trial.sizes({sides});
    trial.matrix(place, {n, n}, triangle(uplo, 2));
    if (solves) trial.matrix(place, {n, sides}, noise);
    trial.sizes({7});
  });
}

/// Adds `IPIV`. ScaLAPACK uses the entries of other rows than the first `count` as its workspace.
void add_pivots(Trial& trial, const Dealing& dealing, int rows, int count) {
  const std::vector<int> own = dealing.indices_on(trial.grid.row, trial.grid.rows, rows);
  std::vector<int> pivots(own.size() + dealing.block);
  std::ranges::transform(own, pivots.begin(), [&](int i) {
    return dealing.start + 1 + (i < 0 || i >= count ? 0 : i + 37 * i % (count - i));
  });
  trial.integers(pivots).results = std::ranges::lower_bound(own, count) - own.begin();
}

TEST(Served, Lu) {
  for_each("sdcz", {"getrf", "getrs", "gesv", "getri"}, [](Trial& trial, const std::string& stem) {
    const auto [n, other] = std::array{size(trial), size(trial)};
    const bool solves = stem == "getrs" || stem == "gesv";
    const int m = stem == "getrf" ? other : n;
    const int shift = stem == "getrf" || stem == "gesv" ? trial.dice(0, m - 1) : 0;
    // Each column has one clear pivot.
    const auto entry = [&](int i, int j) { return i == (j + shift) % m ? 2 : noise(i, j) / 500.0; };
    const Placement place = aligned(trial);
    if (stem == "getrs") trial.letters({trial.dice.of("NTC")});
    stem == "getrf" ? trial.sizes({m, n}) : solves ? trial.sizes({n, other}) : trial.sizes({n});
    trial.matrix(place, {m, n}, entry);
    add_pivots(trial, place.rows, m, std::min(m, n));
    if (solves) trial.matrix(place, {n, other}, noise);
    if (stem == "getri") trial.workspace('n'), trial.workspace('i');
    trial.sizes({7});
  });
}

TEST(Served, LeastSquares) {
  for_each("sdcz", {"gels"}, [](Trial& trial, const std::string& /*stem*/) {
    const auto [m, n, sides] = std::array{size(trial), size(trial), size(trial)};
    Placement place = aligned(trial);
    place.cols.start = place.rows.start;
    trial.letters({trial.dice.of(trial.is_complex() ? "NC" : "NT")});
    trial.sizes({m, n, sides});
    trial.matrix(place, {m, n}, [](int i, int j) { return i == j ? 2 : noise(i, j) / 500.0; });
    trial.matrix(place, {std::max(m, n), sides}, noise);
    trial.workspace('n');
    trial.sizes({7});
  });
}

/// The eigenvalues are near 1, 2, 3 and so on, so the eigenvectors are determined but for their signs.
void add_eigenproblem(Trial& trial, const std::string& stem) {
  const int n = trial.dice(130, 200);
  const bool is_general = stem.ends_with("gvx");
  const bool is_expert = stem.ends_with('x');
  const bool has_range = is_expert || stem.ends_with('r');
  const char job = stem.ends_with('d') ? 'V' : trial.dice.of("NVV");
  const char range = has_range ? trial.dice.of("AVI") : 'A';
  const char uplo = trial.dice.of("LU");
  const int block = trial.dice(8, 70);
  // ScaLAPACK's pzheevd refuses a Z that has further rows.
  const Placement place{1, {0, block, block, 0, 0}, {0, block, block, 0, 0}};
  if (is_general) trial.sizes({trial.dice(1, 3)});
  has_range ? trial.letters({job, range, uplo}) : trial.letters({job, uplo});
  trial.sizes({n});
  trial.matrix(place, {n, n}, triangle(uplo, 1, 1), Alike::in_nothing);
  if (is_general) {
    trial.matrix(place, {n, n},
                 [&](int i, int j) { return triangle(uplo, 1)(i, j) / (i == j ? 1.0 : 50.0); });
  }
  if (has_range) {
    trial.numbers({10.5}, true);
    trial.numbers({110.5}, true);
    trial.sizes({11, 110});
    if (is_expert) trial.numbers({0}, true);
    trial.sizes({7});
    trial.integers({7}).alike = job == 'V' ? Alike::wholly : Alike::in_nothing;
  }
  const std::size_t found = range == 'A' ? n : 100;
  trial.numbers(std::vector<Number>(n), true).results = found;
  if (is_expert) trial.numbers({1e-9}, true);
  trial.matrix(place, {n, n}, [](int, int) { return 0; }, job == 'V' ? Alike::in_modulus : Alike::in_nothing);
  trial.workspace('n');
  if (trial.is_complex()) trial.workspace('r');
  if (!stem.ends_with("ev")) trial.workspace('i');
  if (is_expert) {
    trial.integers(std::vector(n, 7)).results = job == 'V' ? found : 0;
    trial.integers(std::vector(8, 7)).results = job == 'V' ? 1 : 0;
    trial.numbers(std::vector<Number>(4), true).results = 0;
  }
  trial.sizes({7});
}

TEST(Served, Eigenproblems) {
  for_each("sd", {"syev", "syevd", "syevr", "syevx", "sygvx"}, add_eigenproblem);
  for_each("cz", {"heev", "heevd", "heevr", "heevx", "hegvx"}, add_eigenproblem);
}

/// `spoil` changes the arguments of a Cholesky factorisation on each rank.
void expect_code(int code, const Entry& entry, const std::function<void(Trial&, bool is_first_rank)>& spoil) {
  Trial trial{'d', 1};
  trial.letters({'L'});
  trial.sizes({250});
  trial.matrix(aligned(trial), {251, 251}, entry);
  trial.sizes({7});
  spoil(trial, trial.grid.row == 0 && trial.grid.col == 0);
  trial.compare("potrf");
  EXPECT_EQ(trial.arguments.back().integers[0], trial.grid.row < 0 ? 7 : code);
}

TEST(PassedOn, InvalidArgumentsGetScalapacksCodeOnEveryRank) {
  const Entry good = triangle('L', 2);
  expect_code(-1, good, [](Trial& trial, bool) { trial.arguments[0].integers = {'X' * 0x01010101}; });
  expect_code(-2, good,
              [](Trial& trial, bool is_first) { trial.arguments[1].integers = {is_first ? -1 : 250}; });
  expect_code(-4, good, [](Trial& trial, bool) { ++trial.arguments[3].integers[0]; });
  expect_code(-5, good, [](Trial& trial, bool) { ++trial.arguments[4].integers[0]; });
  expect_code(-606, good, [](Trial& trial, bool) { trial.arguments[5].integers[5] = 1; });
  expect_code(-609, good,
              [](Trial& trial, bool is_first) { trial.arguments[5].integers[8] *= is_first ? 0 : 1; });
}

TEST(PassedOn, AnIndefiniteMatrixGetsScalapacksPartialFactor) {
  expect_code(
      200, [](int i, int j) { return i == 199 && j == 199 ? -1 : triangle('L', 2)(i, j); },
      [](Trial&, bool) {});
}

TEST(PassedOn, ASingularMatrixGetsScalapacksCodeAndFactors) {
  for_each("dz", {"getrf", "gesv", "getri", "trtri"}, [](Trial& trial, const std::string& stem) {
    const int n = 200;
    const Placement place = aligned(trial);
    if (stem == "trtri") trial.letters({'U', 'N'});
    trial.sizes({n});
    if (stem == "getrf" || stem == "gesv") trial.sizes({n});
    trial.matrix(place, {n, n}, [](int i, int j) { return j == 150 ? 0 : i == j ? 2 : noise(i, j) / 500.0; });
    if (stem != "trtri") add_pivots(trial, place.rows, n, n);
    if (stem == "gesv") trial.matrix(place, {n, n}, noise);
    if (stem == "getri") trial.workspace('n'), trial.workspace('i');
    trial.sizes({7});
  });
}

}  // namespace
}  // namespace scalapack_test
