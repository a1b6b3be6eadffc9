#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "devices/opencl/fixture.hpp"

namespace orrery {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using testing::text_of;

class OpenClCommand : public testing::OpenClTest {
 protected:
  struct Outcome {
    int status;
    std::string out;
    std::string err;
  };

  /// `prefix` is what comes before the program in a shell: variables, and perhaps a launcher.
  Outcome orrery(std::string_view prefix, std::string_view arguments) const {
    const int status =
        std::system(fmt::format("ORRERY_HOME='{0}' ORRERY_CUDA=0 {1} '{2}' {3} >'{0}/out' 2>'{0}/err'",
                                home.path().string(), prefix, TEST_ORRERY, arguments)
                        .c_str());
    return {status, text_of(home.path() / "out"), text_of(home.path() / "err")};
  }
};

TEST_F(OpenClCommand, NoPlatformMeansNoDeviceUnlessOneIsAskedFor) {
  const testing::ScratchFolder empty;
  const std::string variables =
      fmt::format("OCL_ICD_VENDORS='{}/' ORRERY_OPENCL_CPU=1", empty.path().string());
  const Outcome plain = orrery(variables, "info");
  EXPECT_EQ(plain.status, 0);
  EXPECT_EQ(plain.err, "");
  EXPECT_THAT(plain.out, HasSubstr("ORRERY_OPENCL=0"));
  const Outcome asking = orrery(variables + " ORRERY_OPENCL=1", "info");
  EXPECT_NE(asking.status, 0);
  EXPECT_THAT(asking.err, HasSubstr("use at most 0"));
}

TEST_F(OpenClCommand, PoclIsNotEvenLoadedUnlessCpuDevicesAreAllowed) {
  if (on_gpu()) GTEST_SKIP() << "this needs PoCL";
  const Outcome plain = orrery("LD_DEBUG=files", "info");
  EXPECT_THAT(plain.out, HasSubstr("ORRERY_OPENCL=0"));
  EXPECT_THAT(plain.err, Not(HasSubstr("libpocl")));
  const Outcome allowed = orrery("LD_DEBUG=files ORRERY_OPENCL_CPU=1", "info");
  EXPECT_THAT(allowed.out, HasSubstr("ORRERY_OPENCL=2"));
  EXPECT_THAT(allowed.err, HasSubstr("libpocl"));
}

using RanksAndCpus = std::tuple<int, int>;
class OpenClCholesky : public OpenClCommand, public ::testing::WithParamInterface<RanksAndCpus> {};

TEST_P(OpenClCholesky, Bcsstk13IsRightOnADeviceOfFourMegabytes) {
  const auto [ranks, cpus] = GetParam();
  const std::string matrix = TEST_MATRICES "/bcsstk13.mtx";
  if (TEST_HAS_CLBLAST == 0) GTEST_SKIP() << "CLBlast is not installed";
  if (!std::filesystem::exists(matrix)) GTEST_SKIP() << "there is no " << matrix;
  if (ranks > 1 && std::string_view{TEST_LAUNCHER}.empty()) GTEST_SKIP() << "this build has no MPI";

  const Outcome outcome =
      orrery(fmt::format("ORRERY_OPENCL=1 ORRERY_OPENCL_CPU={:d} ORRERY_DEVICE_MEMORY=4M ORRERY_CPUS={} {}",
                         !on_gpu(), cpus, ranks > 1 ? fmt::format("{} {}", TEST_LAUNCHER, ranks) : ""),
             fmt::format("cholesky --json --input '{}'", matrix));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, Not(HasSubstr("nothing to run")));
  const auto report = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(report["ranks"], ranks);
  EXPECT_NEAR(report["logdet"].get<double>(), 38330.0446165023, 1e-6);
  EXPECT_LT(report["residual"].get<double>(), 1);
  std::map<std::string, int> tasks;
  for (const auto& worker : report["workers"]) tasks[worker["kind"]] += worker["tasks"].get<int>();
  EXPECT_GT(tasks["opencl"], 0);
  EXPECT_EQ(tasks.contains("cpu"), cpus > 0);
}

INSTANTIATE_TEST_SUITE_P(, OpenClCholesky,
                         ::testing::Combine(::testing::Values(1, 4), ::testing::Values(1, 0)),
                         [](const auto& each) {
                           return fmt::format("Ranks{}Cpus{}", std::get<0>(each.param),
                                              std::get<1>(each.param));
                         });

}  // namespace
}  // namespace orrery
