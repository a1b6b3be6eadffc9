// A library stays loaded, so each test opens its mock in a process of its own.

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include <orrery/orrery.hpp>

namespace orrery {
namespace {

using MockFunction = int (*)();

MockFunction open_mock(const char* library, const char* name) {
  return reinterpret_cast<MockFunction>(dlsym(dlopen(library, RTLD_LAZY | RTLD_GLOBAL), name));
}

/// Calls the function in 40 tasks, prints the sum of its results and what else a test expects, and exits.
[[noreturn]] void report_on(const char* library, const char* name, bool opens_late = false) {
  if (!opens_late) open_mock(library, name);
  Runtime rt{{.cpus = 4, .cuda = 0, .opencl = 0}};
  rt.submit(task("earlier", [] {}));
  const MockFunction function = open_mock(library, name);
  std::atomic<int> sum = 0;
  for (int call = 0; call < 40; ++call) rt.submit(task("call", [&] { sum += function(); }));
  rt.wait();
  std::fprintf(stderr, "workers: %zu, sum: %d, afterwards: %d\n", rt.machine().workers.size(), sum.load(),
               function());
  std::_Exit(0);
}

TEST(SerialOpenBlas, GivesEachWorkerItsOwnBuffer) {
  EXPECT_EXIT(report_on(MOCK_BLAS, "mock_routine"), testing::ExitedWithCode(0), "^workers: 4, sum: 40,");
}

TEST(SerialOpenBlas, HasOneWorkerIfItsAllocatorIsOutOfReach) {
  EXPECT_EXIT(report_on(MOCK_BLAS_SYMBOLIC, "mock_routine"), testing::ExitedWithCode(0),
              "using 1 of 4 CPU workers: this serial OpenBLAS .*workers: 1, sum: 40,");
}

TEST(SerialOpenBlas, IsGuardedAlsoIfItIsLoadedAfterTheStart) {
  EXPECT_EXIT(report_on(MOCK_BLAS, "mock_routine", true), testing::ExitedWithCode(0),
              "^workers: 4, sum: 40,");
}

TEST(OtherBlas, HasOneThreadInKernelsAndItsOwnCountOutside) {
  for (const char* count : {"mock_mkl_threads", "mock_blis_threads"})
    EXPECT_EXIT(report_on(MOCK_BLAS, count), testing::ExitedWithCode(0), "sum: 40, afterwards: 4\n");
}

}  // namespace
}  // namespace orrery
