#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <latch>
#include <set>
#include <vector>

#include <orrery/linalg.hpp>

extern "C" {
int openblas_get_num_threads();
void openblas_set_num_threads(int threads);
void* blas_memory_alloc(int position);
void blas_memory_free(void* buffer);

// These come before OpenBLAS's, as the reference BLAS might. Every test fails if Orrery calls them.
void dgemm_() { std::abort(); }
void dsyrk_() { std::abort(); }
void dtrsm_() { std::abort(); }
void dpotrf_() { std::abort(); }
}

namespace orrery {
namespace {

Settings with_cpus(int cpus) { return {.cpus = cpus, .cuda = 0, .opencl = 0}; }

/// The factor of this matrix is all ones, with no rounding.
bool factors_exactly(Runtime& rt) {
  TiledMatrix<double> A{rt, {900, 900}, {150, 150}};
  A.generate([](auto i, auto j) { return std::min(i, j) + 1; });
  linalg::cholesky(A);
  rt.wait();
  std::atomic<int> wrong = 0;
  A.read_local(Tiles::lower, [&](auto view, auto top, auto left) {
    for (int j = 0; j < view.cols; ++j) {
      for (int i = top == left ? j : 0; i < view.rows; ++i) wrong += view(i, j) != 1 ? 1 : 0;
    }
  });
  return wrong == 0;
}

int threads_in_a_kernel(Runtime& rt) {
  const auto threads = rt.create<Scalar<int>>();
  rt.submit(task("count", [](auto count) { *count = openblas_get_num_threads(); }, Out{threads}));
  return rt.get(threads);
}

class OpenBlasThreads : public testing::Test {
  void SetUp() override {
    openblas_set_num_threads(3);
    if (openblas_get_num_threads() != 3) GTEST_SKIP() << "this OpenBLAS is serial";
  }
};

TEST_F(OpenBlasThreads, AreOneInKernelsAndTheProgramsOutside) {
  Runtime rt{with_cpus(2)};
  for (int round = 0; round < 100; ++round) {
    const int own = 1 + round % 3;
    openblas_set_num_threads(own);
    ASSERT_EQ(threads_in_a_kernel(rt), 1);
    ASSERT_EQ(openblas_get_num_threads(), own);
  }
}

TEST_F(OpenBlasThreads, StayOneWhileAnotherRuntimeHasAKernelRunning) {
  Runtime rt{with_cpus(1)};
  std::latch has_started{1};
  std::latch may_end{1};
  int threads = 0;
  rt.submit(task("long", [&] {
    has_started.count_down();
    may_end.wait();
    threads = openblas_get_num_threads();
  }));
  has_started.wait();
  {
    Runtime other{with_cpus(1)};
    EXPECT_EQ(threads_in_a_kernel(other), 1);
  }
  may_end.count_down();
  rt.wait();
  EXPECT_EQ(threads, 1);
  EXPECT_EQ(openblas_get_num_threads(), 3);
}

TEST_F(OpenBlasThreads, AreThoseOfItsTeamInAForkJoinKernel) {
  static constexpr Codelet<Out<Scalar<int>>> count{
      .name = "count", .fork_join = [](Team& team, auto digits) {
        std::atomic<int> in_members = 0;
        team.run([&](Team& /*member*/) { in_members += openblas_get_num_threads(); });
        *digits = 10 * in_members + openblas_get_num_threads();
      }};
  Runtime rt{with_cpus(2)};
  const auto digits = rt.create<Scalar<int>>();
  rt.submit(count(digits), {.width = 2});
  EXPECT_EQ(rt.get(digits), 22);
  EXPECT_EQ(threads_in_a_kernel(rt), 1);
}

TEST(OpenBlas, HasABufferForEachWorkerOfALargeHost) {
  Runtime rt{with_cpus(192)};
  std::vector<void*> buffers(rt.machine().workers.size());
  std::latch all_have_one{std::ssize(buffers)};
  testing::internal::CaptureStderr();
  for (void*& buffer : buffers) {
    rt.submit(task("hold", [&] {
      buffer = blas_memory_alloc(0);
      all_have_one.arrive_and_wait();
      blas_memory_free(buffer);
    }));
  }
  rt.wait();
  // OpenBLAS warns when its table overflows.
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(std::set(buffers.begin(), buffers.end()).size(), buffers.size());
  EXPECT_TRUE(factors_exactly(rt));
}

/// Leaves the process so much more address space, prints how a factorisation fares, and exits.
[[noreturn]] void factor_within(rlim_t mebibytes, int cpus) {
  rlim_t pages = 0;
  std::ifstream{"/proc/self/statm"} >> pages;
  const rlim_t bytes = pages * sysconf(_SC_PAGESIZE) + (mebibytes << 20);
  const rlimit limit{bytes, bytes};
  setrlimit(RLIMIT_AS, &limit);
  try {
    Runtime rt{with_cpus(cpus)};
    std::fputs(factors_exactly(rt) ? "exact" : "wrong", stderr);
  } catch (const SettingError& refusal) {
    std::fputs(refusal.what(), stderr);
  }
  std::_Exit(0);
}

class AddressLimit : public testing::Test {
  void SetUp() override {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    // Otherwise OpenBLAS's own threads might map their buffers after the limit is measured.
    setenv("OPENBLAS_NUM_THREADS", "1", 1);  // NOLINT(concurrency-mt-unsafe)
  }
};

TEST_F(AddressLimit, WorkersTakeTurnsWithTheBuffersThatFit) {
  EXPECT_EXIT(factor_within(480, 8), testing::ExitedWithCode(0), "exact");
}

TEST_F(AddressLimit, IsNamedAtTheStartIfNoBufferFits) {
  EXPECT_EXIT(factor_within(100, 2), testing::ExitedWithCode(0), "OpenBLAS's work buffer.*ulimit -v");
}

TEST_F(AddressLimit, IsNamedAtTheStartIfTheWorkersDoNotFit) {
  EXPECT_EXIT(factor_within(300, 256), testing::ExitedWithCode(0), "ulimit -v.*lower ORRERY_CPUS$");
}

}  // namespace
}  // namespace orrery
