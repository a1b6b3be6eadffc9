#include <gmock/gmock.h>

#include "accelerators.hpp"
#include "support/world.hpp"

namespace orrery::api {
namespace {

using devices::Items;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr std::uint64_t nvidia = 70;
constexpr std::uint64_t other = 80;

/// A host with an NVIDIA GPU, another that two platforms offer, and a CPU device.
DeviceFinders host(const Items& seen_by_cuda = {nvidia}) {
  return {.cuda = [=] { return seen_by_cuda; },
          .opencl =
              [](devices::OpenClSearch search) {
                std::vector<devices::FoundOpenClDevice> found;
                if (search.cpus) found.push_back({.identity = 1, .is_cpu = true});
                if (search.nvidia_gpus) found.push_back({.identity = nvidia});
                found.insert(found.end(), 2, {.identity = other});
                return found;
              }};
}

/// For each OpenCL device of the last of `ranks` alike ranks, how many share its memory.
std::vector<int> sharers(const Settings& settings, int ranks) {
  const Accelerators found{settings, host()};
  const std::vector<HostView> views(ranks, {{0}, found.cuda(), found.opencl()});
  std::vector<int> counts;
  for (const auto& share : found.opencl_shares(allot(views, ranks - 1), ranks))
    counts.push_back(share.sharing_ranks);
  return counts;
}

TEST(OpenClChoice, EachGpuIsDrivenOnceAndByCudaWhereItCanBe) {
  const Accelerators found{{}, host()};
  EXPECT_THAT(found.cuda().visible, ElementsAre(nvidia));
  EXPECT_THAT(found.opencl().visible, ElementsAre(other));
  EXPECT_THAT(Accelerators({}, host({})).opencl().visible, ElementsAre(nvidia, other));
  EXPECT_THAT(Accelerators({}, host({nvidia, other})).opencl().visible, IsEmpty());
}

TEST(OpenClChoice, TurningCudaOffHandsItsGpusToOpenClOnlyOnRequest) {
  EXPECT_THAT(Accelerators({.cuda = 0}, host()).opencl().visible, ElementsAre(other));
  EXPECT_THAT(Accelerators({.cuda = 0, .opencl = 1}, host()).opencl().visible, ElementsAre(nvidia, other));
}

TEST(OpenClChoice, ListedDevicesAreUsedInTheirOrderByEveryRank) {
  DeviceFinders listed = host({71, 72, nvidia});
  listed.only_cuda = {2, 0, 2};
  const Accelerators found{{}, listed};
  EXPECT_THAT(found.cuda().visible, ElementsAre(nvidia, 71));
  EXPECT_EQ(found.cuda().wanted, 2);
  EXPECT_THAT(Accelerators({.cuda = 1}, listed).cuda().visible, ElementsAre(nvidia));
  listed.only_cuda = {3};
  EXPECT_THAT(testing::message_of<SettingError>([&] { const Accelerators refused{{}, listed}; }),
              HasSubstr("no CUDA device 3 among the 3"));

  listed = host({});
  listed.only_cuda = {3};
  listed.only_opencl = {1};
  EXPECT_THAT(Accelerators({}, listed).opencl().visible, ElementsAre(other));
}

TEST(OpenClChoice, ACountOfZeroAsksNoDriver) {
  EXPECT_NO_THROW(Accelerators({.cuda = 0, .opencl = 0}, {.cuda = nullptr, .opencl = nullptr}));
}

TEST(OpenClChoice, CpuDevicesComeAfterGpusAndServeEveryRank) {
  EXPECT_THAT(sharers({}, 1), ElementsAre(1));
  EXPECT_THAT(sharers({.cuda = 0, .opencl = 1, .opencl_cpu = 1}, 1), ElementsAre(1));
  EXPECT_THAT(sharers({.opencl_cpu = 1}, 3), ElementsAre(3, 3));
  EXPECT_THAT(sharers({.cuda = 0, .opencl = 1, .opencl_cpu = 1}, 2), ElementsAre(1));
  EXPECT_THAT(sharers({.cuda = 0, .opencl = 3, .opencl_cpu = 1}, 2), ElementsAre(2, 2, 2));
}

TEST(OpenClChoice, AskingForTooManySaysHowManyThereAre) {
  const auto refusal = [](const Settings& settings) {
    return testing::message_of<SettingError>([&] { const Accelerators found{settings, host()}; });
  };
  EXPECT_THAT(refusal({.opencl = 2}), HasSubstr("ORRERY_OPENCL=2 is not allowed: use at most 1,"));
  EXPECT_THAT(refusal({.opencl = 2}), HasSubstr("ORRERY_OPENCL_CPU=1"));
  EXPECT_THAT(refusal({.cuda = 0, .opencl = 4, .opencl_cpu = 1}), HasSubstr("use at most 3,"));
}

}  // namespace
}  // namespace orrery::api
