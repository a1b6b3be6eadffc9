// bench_routines LIBRARY P Q CALLS CASE...: calls each routine so many times in the library. A case is a name
// with an order, like pdpotrf:2048, or also with the inner dimension or the number of right-hand sides, like
// pdtrsm:8192x256. For each call it prints the case, its seconds, ScaLAPACK's, and "served" or "passed".
//
// A call that is served is followed by ScaLAPACK's on the same arrays. For one that is passed on, ScaLAPACK's
// seconds are those that it spent in that very call, since two calls differ by far more than the library
// costs. The library is opened locally, so the calls that ScaLAPACK itself makes never pass through it.

#include <dlfcn.h>
#include <fmt/format.h>
#include <mpi.h>

#include <array>
#include <cmath>
#include <cstdarg>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <tuple>

#include <orrery/test_matrices.hpp>

#include "scalapack.hpp"
#include "timing.hpp"

namespace {

using namespace orrery::bench;
using namespace orrery::linalg;

/// The arguments of each stem. A matrix stands for its four, and a workspace for itself and its size.
const std::map<std::string, std::string> signatures{
    {"gemm", "'N 'N n n k one A B zero C"},
    {"symm", "'L 'L n k one A B zero C"},
    {"syrk", "'L 'N n k one A zero C"},
    {"syr2k", "'L 'N n k one A B zero C"},
    {"trmm", "'L 'L 'N 'N n k one A B"},
    {"trsm", "'L 'L 'N 'N n k one A B"},
    {"geadd", "'T n n one A one C"},
    {"potrf", "'L n A info"},
    {"potrs", "'L n k A B info"},
    {"posv", "'L n k A B info"},
    {"potri", "'L n A info"},
    {"trtri", "'L 'N n A info"},
    {"getrf", "n k A pivots info"},
    {"getrs", "'N n k A pivots B info"},
    {"gesv", "n k A pivots B info"},
    {"getri", "n A pivots work iwork info"},
    {"gels", "'N n k k A B work info"},
    {"syevd", "'V 'L n A values C work iwork info"},
    {"heevd", "'V 'L n A values C work rwork iwork info"},
    {"syevr", "'V 'I 'L n A zero zero first k found found values C work iwork info"},
    {"syevx", "'N 'A 'L n A zero zero first k zero found found values zero C work iwork any any any info"}};

/// Room for the longest list, and for the lengths of its letters, which Fortran passes at the end.
using Arguments = std::array<void*, 40>;

void invoke(void* routine, const Arguments& arguments) {
  std::apply([&](auto... each) { reinterpret_cast<void (*)(decltype(each)...)>(routine)(each...); },
             arguments);
}

/// The seconds that ScaLAPACK spent in the last call that reached it.
double seconds_within = 0;

/// A call that is nested in another ends first, so the outermost has the last word.
void invoke_timed(void* routine, void* first, std::va_list rest) {
  Arguments arguments{first};
  // It reads past the end of a short list, and the routine ignores what it finds there.
  for (std::size_t at = 1; at < arguments.size(); ++at) arguments[at] = va_arg(rest, void*);
  seconds_within = seconds_of([&] { invoke(routine, arguments); });
}

template <class T>
class Case {
 public:
  Case(const BlacsGrid& grid, const std::string& name, int n, int k)
      : stem_{name.substr(2)}, n_{n}, k_{k}, matrices_(3, {grid, n, n, block}) {
    // The shift makes LU swap nearly every row, and keeps the matrix well conditioned.
    const int shift = signatures.at(stem_).find("pivots") != std::string::npos ? block + 1 : 0;
    matrices_[0].for_each(
        [&](int row, int col, T& entry) { entry = positive_definite_number<T>(n, (row + shift) % n, col); });
    matrices_[1].for_each([](int row, int col, T& entry) { entry = random_number<T>(Stream::b, row, col); });
    first_a_ = matrices_[0].values();
    first_b_ = matrices_[1].values();
    if (stem_ == "getrs" || stem_ == "getri") {
      invoke(dlsym(RTLD_NEXT, (name.substr(0, 2) + "getrf_").c_str()), parse("n n A pivots info"));
      first_a_ = matrices_[0].values();
    }
    if (signatures.at(stem_).find("work") != std::string::npos)
      reserve_workspace(dlsym(RTLD_NEXT, (name + "_").c_str()));
  }

  /// Returns the seconds of the whole call, and those within ScaLAPACK.
  std::array<double, 2> call(void* routine) {
    std::ranges::copy(first_a_, matrices_[0].values().begin());
    std::ranges::copy(first_b_, matrices_[1].values().begin());
    std::ranges::fill(matrices_[2].values(), T{});
    const Arguments arguments = parse(signatures.at(stem_));
    seconds_within = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    std::array seconds{seconds_of([&] { invoke(routine, arguments); }), seconds_within};
    MPI_Allreduce(MPI_IN_PLACE, seconds.data(), 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (info_ != 0) throw std::runtime_error{stem_ + " has failed"};
    return seconds;
  }

  /// Weighted norms of what the last call has left. An eigensolver may leave anything in A, and any basis in
  /// C.
  std::array<double, 4> norms() {
    std::array<double, 4> sums{};
    for (int at = 0; at < 3 && stem_.find("ev") == std::string::npos; ++at) {
      matrices_[at].for_each([&](int row, int col, T entry) {
        sums[at] += (1 + row % 7 + col % 11) * std::norm(std::complex<double>(entry));
      });
    }
    for (int at = 0; at < k_; ++at) sums[3] += std::pow(values_[at], 2);
    MPI_Allreduce(MPI_IN_PLACE, sums.data(), sums.size(), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sums;
  }

 private:
  static constexpr int block = 64;

  void reserve_workspace(void* routine) {
    invoke(routine, parse(signatures.at(stem_)));
    // The answer to a query falls short of what some routines use.
    const int spare = 4 * block * (n_ + block);
    rooms_ = {static_cast<int>(std::real(work_[0])) + spare, static_cast<int>(reals_[0]) + spare,
              integers_[0] + spare};
    work_.resize(rooms_[0]);
    reals_.resize(rooms_[1]);
    integers_.resize(rooms_[2]);
  }

  Arguments parse(const std::string& signature) {
    std::map<std::string, std::vector<void*>> words{{"n", {&n_}},
                                                    {"k", {&k_}},
                                                    {"first", {&first_}},
                                                    {"found", {&found_}},
                                                    {"info", {&info_}},
                                                    {"zero", {&zero_}},
                                                    {"one", {&one_}},
                                                    {"pivots", {pivots_.data()}},
                                                    {"values", {values_.data()}},
                                                    {"any", {unused_.data()}},
                                                    {"work", {work_.data(), rooms_.data()}},
                                                    {"rwork", {reals_.data(), &rooms_[1]}},
                                                    {"iwork", {integers_.data(), &rooms_[2]}}};
    for (int at = 0; at < 3; ++at) {
      words[{"ABC"[at]}] = {matrices_[at].values().data(), &first_, &first_, matrices_[at].descriptor()};
    }
    for (char& letter : letters_) words[{'\'', letter}] = {&letter};
    Arguments arguments;
    arguments.fill(reinterpret_cast<void*>(1));  // NOLINT(performance-no-int-to-ptr): a letter's length.
    void** next = arguments.data();
    std::istringstream text{signature};
    for (std::string word; text >> word;) next = std::ranges::copy(words.at(word), next).out;
    return arguments;
  }

  std::string stem_;
  int n_;
  int k_;
  std::vector<ScalapackMatrix<T>> matrices_;
  std::vector<T> first_a_;
  std::vector<T> first_b_;
  std::string letters_ = "AILNTV";
  int first_ = 1;
  int found_ = 0;
  int info_ = 0;
  T zero_ = 0;
  T one_ = 1;
  std::vector<int> pivots_ = std::vector<int>(n_ + block);
  std::vector<RealOf<T>> values_ = std::vector<RealOf<T>>(n_);
  std::vector<double> unused_ = std::vector<double>(n_);
  std::array<int, 3> rooms_{-1, -1, -1};
  std::vector<T> work_ = std::vector<T>(4);
  std::vector<RealOf<T>> reals_ = std::vector<RealOf<T>>(4);
  std::vector<int> integers_ = std::vector<int>(4);
};

template <class T>
void compare(const BlacsGrid& grid, void* library, int calls, const std::string& text) {
  const std::string name = text.substr(0, text.find(':'));
  const std::string sizes = text.substr(name.size() + 1);
  Case<T> work{grid, name, std::stoi(sizes), std::stoi(sizes.substr(sizes.find('x') + 1))};
  const auto is_same = [](double ours, double theirs) {
    return std::abs(ours - theirs) <= std::sqrt(std::numeric_limits<RealOf<T>>::epsilon()) * theirs;
  };
  for (int count = 0; count < calls; ++count) {
    auto [ours, theirs] = work.call(dlsym(library, (name + "_").c_str()));
    // A served call may still ask ScaLAPACK for the size of a workspace.
    const bool is_served = theirs < ours / 2;
    if (is_served) {
      const auto norms = work.norms();
      theirs = work.call(dlsym(RTLD_NEXT, (name + "_").c_str()))[0];
      if (!std::ranges::equal(norms, work.norms(), is_same)) throw std::runtime_error{text + " differs"};
    }
    if (grid.row == 0 && grid.col == 0)
      fmt::print("{} {} {} {}\n", text, ours, theirs, is_served ? "served" : "passed");
  }
  std::fflush(stdout);
}

}  // namespace

// The library takes these for ScaLAPACK's, since they come first in the search.
#define TIMED(name)                                           \
  void timed_##name(void* first, ...) asm(#name "_");         \
  void timed_##name(void* first, ...) {                       \
    static void* const routine = dlsym(RTLD_NEXT, #name "_"); \
    std::va_list rest;                                        \
    va_start(rest, first);                                    \
    invoke_timed(routine, first, rest);                       \
    va_end(rest);                                             \
  }
#define TIMED_REAL(stem) TIMED(ps##stem) TIMED(pd##stem)
#define TIMED_COMPLEX(stem) TIMED(pc##stem) TIMED(pz##stem)
#define TIMED_ALL(stem) TIMED_REAL(stem) TIMED_COMPLEX(stem)

// clang-format off
TIMED_ALL(gemm) TIMED_ALL(symm) TIMED_ALL(syrk) TIMED_ALL(syr2k) TIMED_ALL(trmm) TIMED_ALL(trsm) TIMED_ALL(geadd)
TIMED_ALL(potrf) TIMED_ALL(potrs) TIMED_ALL(posv) TIMED_ALL(potri) TIMED_ALL(trtri)
TIMED_ALL(getrf) TIMED_ALL(getrs) TIMED_ALL(gesv) TIMED_ALL(getri) TIMED_ALL(gels)
TIMED_REAL(syevd) TIMED_REAL(syevr) TIMED_REAL(syevx) TIMED_COMPLEX(heevd)

int main(int argc, char** argv) {
  // clang-format on
  if (argc < 6) return std::fputs("usage: bench_routines LIBRARY P Q CALLS CASE...\n", stderr), 2;
  void* library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return std::fputs("bench_routines: the library cannot be opened\n", stderr), 2;
  MPI_Init(&argc, &argv);
  {
    const BlacsGrid grid{std::stoi(argv[2]), std::stoi(argv[3])};
    const std::map<char, decltype(&compare<float>)> by_type{{'s', compare<float>},
                                                            {'d', compare<double>},
                                                            {'c', compare<std::complex<float>>},
                                                            {'z', compare<std::complex<double>>}};
    for (int at = 5; at < argc; ++at) by_type.at(argv[at][1])(grid, library, std::stoi(argv[4]), argv[at]);
  }
  MPI_Finalize();
}
