// Gives one call both to the library and to ScaLAPACK itself. Whole local arrays are compared, so a write
// outside a submatrix shows too.
#pragma once

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <mpi.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <functional>
#include <numeric>
#include <random>
#include <string>
#include <tuple>
#include <vector>

extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridmap(int* context, int* map, int leading, int rows, int cols);
void Cblacs_gridinfo(int context, int* rows, int* cols, int* row, int* col);
void Cblacs_gridexit(int context);
// NOLINTEND(readability-identifier-naming)
}

namespace scalapack_test {

using Number = std::complex<double>;
/// Its indexes count from the corner of the submatrix, so they are negative before that.
using Entry = std::function<Number(int, int)>;

/// The library stays out of the global scope, or it would also serve the calls inside ScaLAPACK's routines.
inline void* of_orrery(const char* routine) {
  static void* const library = dlopen(ORRERY_SCALAPACK_LIBRARY, RTLD_NOW | RTLD_LOCAL);
  return dlsym(library, routine);
}

/// Every rank draws the same.
class Dice {
 public:
  explicit Dice(unsigned seed) : random_{seed} {}
  int operator()(int least, int most) { return std::uniform_int_distribution{least, most}(random_); }
  char of(std::string_view letters) { return letters[(*this)(0, static_cast<int>(letters.size()) - 1)]; }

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
    // Each order gets a runtime of its own. These are just more than the library keeps.
    Dice order{static_cast<unsigned>(dice(0, 5))};
    for (int at = 1; at < ranks; ++at) std::swap(map[at], map[order(0, at)]);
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

/// How the rows or the columns of a matrix are dealt, and where among them a submatrix starts.
struct Dealing {
  int start;
  int first_block;
  int block;
  int source;
  /// How many follow the submatrix.
  int margin = 2;

  int size(int used) const { return start + used + margin; }
  /// They count from `start`.
  std::vector<int> indices_on(int process, int processes, int used) const {
    std::vector<int> indices;
    for (int index = 0; index < size(used); ++index) {
      const int number = index < first_block ? 0 : 1 + (index - first_block) / block;
      if ((source + number) % processes == process) indices.push_back(index - start);
    }
    return indices;
  }
};

struct Placement {
  int descriptor_type;
  Dealing rows;
  Dealing cols;
};

/// What the two results of an argument must have in common.
enum class Alike : std::uint8_t { wholly, in_modulus, in_nothing };

/// One of its arrays is in use.
struct Argument {
  void* address() {
    if (!integers.empty()) return integers.data();
    return singles.empty() ? static_cast<void*>(doubles.data()) : singles.data();
  }
  double real(std::size_t at) const { return singles.empty() ? doubles[at] : singles[at]; }
  std::size_t size() const { return integers.size() + (singles.size() + doubles.size()) / parts; }
  Number operator[](std::size_t at) const {
    if (!integers.empty()) return integers[at];
    return {real(at * parts), parts == 2 ? real(2 * at + 1) : 0};
  }

  std::vector<int> integers;
  std::vector<float> singles;
  std::vector<double> doubles;
  int parts = 1;
  Alike alike = Alike::wholly;
  /// Only so many entries at the start are results.
  std::size_t results = SIZE_MAX;
};

/// A call, whose arguments are added in their order.
class Trial {
 public:
  /// @param type The letter in the routine's name.
  Trial(char type, unsigned seed) : dice{seed}, grid{dice}, type_{type} {}

  bool is_complex() const { return type_ == 'c' || type_ == 'z'; }
  bool is_single() const { return type_ == 's' || type_ == 'c'; }

  /// A letter is an integer whose bytes are all that letter.
  void letters(std::initializer_list<char> given) {
    for (const char letter : given) integers({letter * 0x01010101});
  }
  void sizes(std::initializer_list<int> given) {
    for (const int size : given) integers({size});
  }
  Argument& integers(std::vector<int> values) {
    return arguments.emplace_back(Argument{.integers = std::move(values)});
  }
  Argument& numbers(const std::vector<Number>& values, bool is_real = false) {
    Argument& made = arguments.emplace_back(Argument{.parts = is_complex() && !is_real ? 2 : 1});
    for (const Number value : values) {
      made.doubles.push_back(value.real());
      if (made.parts == 2) made.doubles.push_back(value.imag());
    }
    if (is_single()) made.singles.assign(made.doubles.begin(), made.doubles.end()), made.doubles.clear();
    return made;
  }

  /// Adds the array, the two indexes and the descriptor. Returns the position of the first.
  std::size_t matrix(const Placement& place, std::array<int, 2> size, const Entry& entry,
                     Alike alike = Alike::wholly) {
    const auto& [type, rows, cols] = place;
    const std::vector<int> my_rows = rows.indices_on(grid.row, grid.rows, size[0]);
    const std::vector<int> my_cols = cols.indices_on(grid.col, grid.cols, size[1]);
    const int leading = static_cast<int>(my_rows.size()) + 1 + std::max(grid.row, 0);
    std::vector<Number> values(leading * my_cols.size() + 1, 77);
    for (std::size_t j = 0; j < my_cols.size(); ++j) {
      for (std::size_t i = 0; i < my_rows.size(); ++i)
        values[i + j * leading] = entry(my_rows[i], my_cols[j]);
    }
    numbers(values).alike = alike;
    sizes({rows.start + 1, cols.start + 1});
    std::vector descriptor{type,       grid.context, rows.size(size[0]), cols.size(size[1]),
                           rows.block, cols.block,   rows.source,        cols.source,
                           leading};
    if (type == 2) descriptor.insert(descriptor.begin() + 4, {rows.first_block, cols.first_block});
    integers(descriptor);
    return arguments.size() - 4;
  }

  /// Adds an array and its length, which `compare` finds by a query.
  void workspace(char kind) {
    workspaces_.push_back(arguments.size());
    (kind == 'i' ? integers({0}) : numbers({0}, kind == 'r')).alike = Alike::in_nothing;
    integers({-1}).alike = Alike::in_nothing;
  }

  /// Afterwards `arguments` has the library's results. A rank outside the grid makes no call.
  void compare(const std::string& stem) {
    if (grid.row < 0) return;
    const std::string name = std::string{'p', type_} + stem + '_';
    void* theirs = dlsym(RTLD_DEFAULT, name.c_str());
    void* ours = of_orrery(name.c_str());
    ASSERT_TRUE(ours != nullptr && theirs != nullptr) << name;
    ASSERT_NE(ours, theirs) << name;
    if (!workspaces_.empty()) allocate_workspaces(ours);
    std::vector<Argument> expected = arguments;
    for (const std::size_t at : workspaces_) expected[at + 1].integers[0] += spare;
    call(theirs, expected);
    call(ours, arguments);
    for (std::size_t at = 0; at < arguments.size(); ++at)
      EXPECT_TRUE(agree(arguments[at], expected[at])) << name << ", argument " << at + 1;
  }

  Dice dice;
  Grid grid;
  std::vector<Argument> arguments;

 private:
  /// ScaLAPACK's eigensolvers need more workspace than they ask for.
  static constexpr int spare = 100000;

  /// The words after the arguments are the lengths of the letters.
  static void call(void* routine, std::vector<Argument>& given) {
    std::array<std::uintptr_t, 40> words{};
    words.fill(1);
    std::ranges::transform(given, words.begin(),
                           [](Argument& one) { return reinterpret_cast<std::uintptr_t>(one.address()); });
    std::apply([&](auto... word) { reinterpret_cast<void (*)(decltype(word)...)>(routine)(word...); }, words);
  }

  void allocate_workspaces(void* routine) {
    const auto resize = [](Argument& array, std::size_t length) {
      if (!array.integers.empty()) array.integers.resize(length);
      if (!array.singles.empty()) array.singles.resize(2 * length);
      if (!array.doubles.empty()) array.doubles.resize(2 * length);
    };
    for (const std::size_t at : workspaces_) resize(arguments[at], 10);
    call(routine, arguments);
    for (const std::size_t at : workspaces_) {
      const int length = arguments[at + 1].integers[0] = static_cast<int>(arguments[at][0].real());
      resize(arguments[at], length + spare);
    }
  }

  testing::AssertionResult agree(const Argument& ours, const Argument& theirs) const {
    if (ours.alike == Alike::in_nothing) return testing::AssertionSuccess();
    const double tolerance = !ours.integers.empty() ? 0 : is_single() ? 5e-4 : 1e-12;
    for (std::size_t at = 0; at < std::min(ours.size(), ours.results); ++at) {
      const Number a = ours[at];
      const Number b = theirs[at];
      const double error =
          ours.alike == Alike::wholly ? std::abs(a - b) : std::abs(std::abs(a) - std::abs(b));
      if (std::isnan(b.real()) ? !std::isnan(a.real()) : !(error <= tolerance * (1 + std::abs(b))))
        return testing::AssertionFailure() << "entry " << at << " is " << a << ", and not " << b;
    }
    return testing::AssertionSuccess();
  }

  char type_;
  std::vector<std::size_t> workspaces_;
};

}  // namespace scalapack_test
