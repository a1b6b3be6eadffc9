#include "docs/fixture.hpp"
#include "support/pocl.hpp"

namespace orrery::testing {

#include "api/6.inc"
void launch_invert(CUstream_st* /*stream*/, VectorView<double> /*v*/, int* /*status*/) {}
#include "api/batch.inc"
void launch_scale(CUstream_st* /*stream*/, std::span<const VectorView<double>> /*vectors*/) {}

namespace {

#include "api/3.inc"

TEST_F(Listings, TasksCodeletsReductionsAndAccess) {
#include "api/1.inc"
  EXPECT_THAT(values, Each(2));
#include "api/2.inc"
  ::testing::internal::CaptureStdout();
#include "api/4.inc"
#include "api/many.inc"
  EXPECT_EQ(rt.get(total), 3);
  rt.submit(clear(y));
#include "api/7.inc"
  rt.wait();
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), "1000\n1\n");
  EXPECT_EQ(contents(rt, y)[1], 0);
  const auto from = y;
  const auto to = rt.create<Vector<double>>(y.shape());
  {
#include "api/8.inc"
  }
  EXPECT_EQ(contents(rt, to), contents(rt, y));
#include "api/replay.inc"
  EXPECT_EQ(contents(rt, y)[1], 50 * contents(rt, x)[1]);
}

TEST_F(Listings, Events) {
  Runtime rt;
  const auto x = filled(rt, 1);
  double table = 0;
  const auto read_tables = [&] { table = 5; };
  const auto solve = [&](const Handle<Doubles>& v) {
    return task("solve", [&](auto view) { view[0] = table; }, InOut{v});
  };
#include "api/5.inc"
  EXPECT_EQ(contents(rt, x)[0], 5);
}

TEST_F(Listings, ACudaKernelNeedsAGpu) {
  Runtime rt{{.cuda = 0}};
  EXPECT_THROW(rt.submit(invert(filled(rt, 2))), UsageError);
  EXPECT_THROW(rt.submit(scale_in_batches(filled(rt, 2))), UsageError);
}

#include "opencl/1.inc"

TEST_F(Listings, AnOpenClKernel) {
  show_only_pocl(TEST_POCL_CACHE);
  Runtime rt{{.opencl_cpu = 1}};
  if (std::ranges::count(rt.machine().workers, DeviceKind::opencl, &Worker::kind) == 0)
    GTEST_SKIP() << "there is no OpenCL device";
  std::vector<float> values(100, 2);
  rt.submit(scale(3, rt.borrow(std::span{values})));
  rt.wait();
  EXPECT_THAT(values, Each(6));
}

TEST_F(Listings, Settings) {
#include "settings/1.inc"
  EXPECT_EQ(runtime.machine().policy, "dmdas");
  EXPECT_EQ(std::ranges::count(runtime.machine().workers, DeviceKind::cpu, &Worker::kind), 4);
}

}  // namespace
}  // namespace orrery::testing
