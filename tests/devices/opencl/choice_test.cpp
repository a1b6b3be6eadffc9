#include <gmock/gmock.h>

#include "accelerators.hpp"
#include "opencl/opencl.hpp"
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
std::vector<devices::Backend> host(const Items& seen_by_cuda = {nvidia}) {
  std::vector<devices::Backend> backends = devices::backends();
  backends[0].find = [=](auto&, auto&) {
    std::vector<devices::FoundDevice> found;
    for (const std::uint64_t identity : seen_by_cuda) found.push_back({identity});
    return found;
  };
  backends[1].find = [](const Settings& settings, auto& taken) {
    const devices::OpenClSearch search = devices::opencl_search(settings, !taken.empty());
    std::vector<devices::FoundDevice> found;
    if (search.cpus) found.push_back({.identity = 1, .is_cpu = true});
    if (search.nvidia_gpus) found.push_back({.identity = nvidia});
    found.insert(found.end(), 2, {.identity = other});
    return found;
  };
  return backends;
}

GpuView cuda(const Settings& settings, const Items& seen_by_cuda, DeviceChoice choice = {}) {
  choice.backends = host(seen_by_cuda);
  return Accelerators{settings, choice}.views()[0];
}
GpuView opencl(const Settings& settings, const Items& seen_by_cuda, DeviceChoice choice = {}) {
  choice.backends = host(seen_by_cuda);
  return Accelerators{settings, choice}.views()[1];
}

/// For each OpenCL device of the last of `ranks` alike ranks, how many share its memory.
std::vector<int> sharers(const Settings& settings, int ranks) {
  const Accelerators found{settings, {.backends = host()}};
  const std::vector<HostView> views(ranks, {{0}, found.views()});
  std::vector<int> counts;
  for (const auto& share : found.shares(1, allot(views, ranks - 1), ranks))
    counts.push_back(share.sharing_ranks);
  return counts;
}

TEST(OpenClChoice, EachGpuIsDrivenOnceAndByCudaWhereItCanBe) {
  EXPECT_THAT(cuda({}, {nvidia}).visible, ElementsAre(nvidia));
  EXPECT_THAT(opencl({}, {nvidia}).visible, ElementsAre(other));
  EXPECT_THAT(opencl({}, {}).visible, ElementsAre(nvidia, other));
  EXPECT_THAT(opencl({}, {nvidia, other}).visible, IsEmpty());
}

TEST(OpenClChoice, TurningCudaOffHandsItsGpusToOpenClOnlyOnRequest) {
  EXPECT_THAT(opencl({.cuda = 0}, {nvidia}).visible, ElementsAre(other));
  EXPECT_THAT(opencl({.cuda = 0, .opencl = 1}, {nvidia}).visible, ElementsAre(nvidia, other));
}

TEST(OpenClChoice, ListedDevicesAreUsedInTheirOrderByEveryRank) {
  const Items three{71, 72, nvidia};
  DeviceChoice choice{.listed = {{DeviceKind::cuda, {2, 0, 2}}}};
  EXPECT_THAT(cuda({}, three, choice).visible, ElementsAre(nvidia, 71));
  EXPECT_EQ(cuda({}, three, choice).wanted, 2);
  EXPECT_THAT(cuda({.cuda = 1}, three, choice).visible, ElementsAre(nvidia));
  choice.listed[DeviceKind::cuda] = {3};
  EXPECT_THAT(testing::message_of<SettingError>([&] { cuda({}, three, choice); }),
              HasSubstr("no CUDA device 3 among the 3"));

  choice.listed[DeviceKind::opencl] = {1};
  EXPECT_THAT(opencl({}, {}, choice).visible, ElementsAre(other));
}

TEST(OpenClChoice, ACountOfZeroAsksNoDriver) {
  std::vector<devices::Backend> backends = host();
  for (devices::Backend& backend : backends) backend.find = nullptr;
  EXPECT_NO_THROW(Accelerators({.cuda = 0, .opencl = 0}, {.backends = backends}));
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
    return testing::message_of<SettingError>(
        [&] { const Accelerators found{settings, {.backends = host()}}; });
  };
  EXPECT_THAT(refusal({.opencl = 2}), HasSubstr("ORRERY_OPENCL=2 is not allowed: use at most 1,"));
  EXPECT_THAT(refusal({.opencl = 2}), HasSubstr("ORRERY_OPENCL_CPU=1"));
  EXPECT_THAT(refusal({.cuda = 0, .opencl = 4, .opencl_cpu = 1}), HasSubstr("use at most 3,"));
}

}  // namespace
}  // namespace orrery::api
