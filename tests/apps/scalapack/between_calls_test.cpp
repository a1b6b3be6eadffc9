// What the runtime takes from a program while it serves no call.

#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <thread>

#include "trial.hpp"

namespace scalapack_test {
namespace {

double resident_mebibytes() {
  double pages = 0;
  std::ifstream{"/proc/self/statm"} >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / 0x1p20;
}

void factor_identity(const Grid& grid, int n) {
  if (grid.row < 0) return;
  const Dealing dealing{0, 100, 100, 0};
  const std::vector<int> rows = dealing.indices_on(grid.row, grid.rows, n);
  const std::vector<int> cols = dealing.indices_on(grid.col, grid.cols, n);
  std::vector<double> local;
  local.reserve(rows.size() * cols.size());
  for (const int j : cols) {
    for (const int i : rows) local.push_back(i == j ? 1 : 0);
  }
  const std::array descriptor{1, grid.context, n, n, 100, 100, 0, 0, static_cast<int>(rows.size())};
  const int one = 1;
  int info = -1;
  using Potrf = void(const char*, const int*, double*, const int*, const int*, const int*, int*);
  reinterpret_cast<Potrf*>(of_orrery("pdpotrf_"))("L", &n, local.data(), &one, &one, descriptor.data(),
                                                  &info);
  EXPECT_EQ(info, 0);
}

TEST(BetweenCalls, TheTilesAreGivenBack) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer keeps freed memory";
#endif
  Dice dice{1};
  const Grid grid{dice};
  factor_identity(grid, 1000);
  const double before = resident_mebibytes();
  // Its tiles have 64 MiB.
  factor_identity(grid, 4000);
  EXPECT_LT(resident_mebibytes() - before, 12);
}

TEST(BetweenCalls, NoThreadWakesUp) {
  Dice dice{1};
  const Grid grid{dice};
  factor_identity(grid, 500);
  std::this_thread::sleep_for(std::chrono::milliseconds{300});
  rusage before{};
  rusage after{};
  getrusage(RUSAGE_SELF, &before);
  std::this_thread::sleep_for(std::chrono::milliseconds{500});
  getrusage(RUSAGE_SELF, &after);
  EXPECT_LT(after.ru_nvcsw - before.ru_nvcsw, 10);
  // A thread that spins would not wait at all.
  const auto seconds = [](const timeval& time) {
    return static_cast<double>(time.tv_sec * 1000000 + time.tv_usec) / 1e6;
  };
  EXPECT_LT(seconds(after.ru_utime) - seconds(before.ru_utime), 0.05);
}

}  // namespace
}  // namespace scalapack_test
