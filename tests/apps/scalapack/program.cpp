// usage: program [HAZARD]
// An ordinary ScaLAPACK program, on one row of all the ranks. It multiplies and factors twice, and exits with
// 0 if the results are exact. The hazard is what this rank runs into:
//   late       It comes to its first call 3 s after the others.
//   ulimit     Before its second round, it has 32 MiB of address space left.
//   large      It has a generous limit on its address space, and factors large matrices of zeros instead.
//   full-disk  No file may grow.
// With TEST_GROUP_ROOT, it sees the control groups of that folder.

#include <dlfcn.h>
#include <mpi.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cfenv>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

using Int = const int*;

extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinit(int* context, const char* order, int rows, int cols);
void Cblacs_gridexit(int context);
// NOLINTEND(readability-identifier-naming)
void pdpotrf_(const char*, Int, double*, Int, Int, Int, int*, std::size_t);
void pdgemm_(const char*, const char*, Int, Int, Int, const double*, double*, Int, Int, Int, double*, Int,
             Int, Int, const double*, double*, Int, Int, Int);

// It comes before OpenBLAS's, as GSL's does, and nothing should call it.
void cblas_dgemm() { std::abort(); }

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
FILE* fopen64(const char* name, const char* mode) {
  const char* root = std::getenv("TEST_GROUP_ROOT");
  std::string path = name;
  if (root != nullptr && (path == "/proc/self/cgroup" || path.starts_with("/sys/fs/cgroup")))
    path.insert(0, root);
  return reinterpret_cast<decltype(&fopen64)>(dlsym(RTLD_NEXT, "fopen64"))(path.c_str(), mode);
}
}

namespace {

constexpr int block = 200;
constexpr int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;

void set_limit(int resource, rlim_t bytes) {
  const rlimit limit{bytes, bytes};
  setrlimit(resource, &limit);
}

/// Multiplies a triangle of ones by its transpose, and factors the product. Each rank has one block of
/// columns.
bool gets_the_triangle_back(int context, int rank, int ranks) {
  const int n = block * ranks;
  const std::array descriptor{1, context, n, n, block, block, 0, 0, n};
  const auto is_below = [&](int at) { return at % n >= rank * block + at / n; };
  std::vector<double> triangle(n * block);
  std::vector<double> product(n * block);
  for (int at = 0; at < n * block; ++at) triangle[at] = is_below(at) ? 1 : 0;
  const int first = 1;
  const double alpha = 1;
  const double beta = 0;
  int info = -1;
  pdgemm_("N", "T", &n, &n, &n, &alpha, triangle.data(), &first, &first, descriptor.data(), triangle.data(),
          &first, &first, descriptor.data(), &beta, product.data(), &first, &first, descriptor.data());
  pdpotrf_("L", &n, product.data(), &first, &first, descriptor.data(), &info, 1);
  for (int at = 0; at < n * block; ++at) {
    if (product[at] != (is_below(at) ? 1 : at % n + 1)) return false;
  }
  return info == 0;
}

/// ScaLAPACK stops at the first pivot, so the rest of the matrix takes no memory.
bool finds_a_large_matrix_singular(int context, int /*rank*/, int /*ranks*/) {
  const int n = 8192;
  // With blocks so small, serving would gain on any machine.
  const std::array descriptor{1, context, n, n, 2, 2, 0, 0, n};
  auto* zeros = static_cast<double*>(std::calloc(n * n, sizeof(double)));
  const int first = 1;
  int info = 0;
  pdpotrf_("L", &n, zeros, &first, &first, descriptor.data(), &info, 1);
  std::free(zeros);
  return info == 1;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view hazard = argc > 1 ? argv[1] : "";
  int rank = 0;
  int ranks = 0;
  int context = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  Cblacs_get(-1, 0, &context);
  Cblacs_gridinit(&context, "R", 1, ranks);

  // As gfortran's -ffpe-trap does. Some CPUs have no traps.
  feenableexcept(traps);
  const int enabled = fegetexcept();
  if (hazard == "late") std::this_thread::sleep_for(std::chrono::seconds{3});
  if (hazard == "full-disk") {
    std::signal(SIGXFSZ, SIG_IGN);
    set_limit(RLIMIT_FSIZE, 0);
  }
  if (hazard == "large") set_limit(RLIMIT_AS, rlim_t{1} << 40);
  const auto round = hazard == "large" ? finds_a_large_matrix_singular : gets_the_triangle_back;
  bool is_right = round(context, rank, ranks);
  if (hazard == "ulimit") {
    rlim_t pages = 0;
    std::ifstream{"/proc/self/statm"} >> pages;
    set_limit(RLIMIT_AS, pages * sysconf(_SC_PAGESIZE) + (32 << 20));
  }
  is_right &= round(context, rank, ranks);
  is_right &= fegetexcept() == enabled;
  fedisableexcept(traps);

  Cblacs_gridexit(context);
  MPI_Finalize();
  return is_right ? 0 : 1;
}
