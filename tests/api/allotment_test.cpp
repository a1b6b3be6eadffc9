#include "resource_set.hpp"

#include <gmock/gmock.h>

#include <set>

#include "cpu/topology.hpp"

namespace orrery::api {
namespace {

using devices::Items;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Optional;
using Gpu = ResourceSet::Gpu;

const Items four_cores{0, 1, 2, 3};

GpuView gpus(const Items& visible, std::optional<int> wanted = {}) { return {visible, wanted}; }

TEST(ResourceSet, RanksAgreeOnGpusThatTheyNumberDifferently) {
  const std::vector<HostView> host{{four_cores, {gpus({70, 71})}}, {four_cores, {gpus({71, 70})}}};
  EXPECT_THAT(allot(host, 0).gpus[0], ElementsAre(Gpu{0, 1}));
  EXPECT_THAT(allot(host, 1).gpus[0], ElementsAre(Gpu{0, 1}));
  EXPECT_EQ(allot(host, 1).cores, (Items{2, 3}));
}

TEST(ResourceSet, RanksShareAGpuIfThereAreTooFewOrTheyAskForMore) {
  EXPECT_THAT(allot(std::vector<HostView>(3, {four_cores, {gpus({70})}}), 2).gpus[0], ElementsAre(Gpu{0, 3}));
  const std::vector<HostView> host{{four_cores, {gpus({70, 71}, 2)}}, {four_cores, {gpus({70, 71})}}};
  EXPECT_THAT(allot(host, 0).gpus[0], ElementsAre(Gpu{0, 1}, Gpu{1, 2}));
}

TEST(ResourceSet, RanksThatDoNotShareLeaveEachGpuToOne) {
  const std::vector<HostView> host(4, {.cores = four_cores, .gpus = {gpus({70, 71})}, .shares_gpus = false});
  EXPECT_THAT(allot(host, 0).gpus[0], ElementsAre(Gpu{0, 1}));
  EXPECT_THAT(allot(host, 1).gpus[0], ElementsAre(Gpu{1, 1}));
  EXPECT_THAT(allot(host, 2).gpus[0], ElementsAre());
  EXPECT_THAT(allot(host, 3).gpus[0], ElementsAre());
}

TEST(ResourceSet, RanksShareOutOpenClGpusAndCountEachOtherAcrossApis) {
  const std::vector<HostView> alike(2, {.cores = four_cores, .gpus = {gpus({}), gpus({80, 81})}});
  EXPECT_THAT(allot(alike, 1).gpus[1], ElementsAre(Gpu{1, 1}));
  const std::vector<HostView> mixed{{.cores = four_cores, .gpus = {gpus({70}), gpus({})}},
                                    {.cores = four_cores, .gpus = {gpus({}), gpus({70})}}};
  EXPECT_THAT(allot(mixed, 0).gpus[0], ElementsAre(Gpu{0, 2}));
  EXPECT_THAT(allot(mixed, 1).gpus[1], ElementsAre(Gpu{0, 2}));
}

TEST(ResourceSet, ThreadsGetACoreEachOnlyWhenTheyFillTheShare) {
  const ResourceSet resource_set{.cores = {2, 3}};
  EXPECT_THAT(seat(resource_set, four_cores, 1, 1).accelerators, ElementsAre(Items{3}));
  EXPECT_THAT(seat(resource_set, four_cores, 1, 0).cpu_workers, ElementsAre(Items{2, 3}));
  EXPECT_EQ(seat(resource_set, four_cores, 3, 0).cpu_workers.back(), four_cores);
}

TEST(ResourceSet, AdvisesOnlyWhenMpirunHasLeftCoresIdle) {
  const std::vector<HostView> bound{{{0}, {}, {}}, {{1}, {}, {}}};
  EXPECT_THAT(binding_advice(bound, 16, 2), Optional(HasSubstr("--bind-to none, or --map-by slot:PE=8")));
  EXPECT_EQ(binding_advice(bound, 2, 2), std::nullopt);
  EXPECT_EQ(binding_advice(bound, 16, 16), std::nullopt);
  EXPECT_EQ(binding_advice(bound, 16, 0), std::nullopt);
  EXPECT_EQ(binding_advice({{four_cores, {}, {}}}, 16, 1), std::nullopt);
}

TEST(ResourceSet, RanksThatOutnumberTheirCoresAreToldSo) {
  const HostView unbound{four_cores, {}, {}};
  EXPECT_EQ(crowding_advice(std::vector(4, unbound), std::nullopt), std::nullopt);
  EXPECT_THAT(crowding_advice(std::vector(5, unbound), std::nullopt),
              Optional(HasSubstr("5 ranks of one host share 4 cores")));
  EXPECT_THAT(crowding_advice(std::vector(3, unbound), 2), Optional(HasSubstr("share 2 cores")));
  EXPECT_THAT(crowding_advice(std::vector(2, HostView{{3}, {}, {}}), std::nullopt),
              Optional(HasSubstr("share 1 core,")));
}

TEST(ResourceSet, OnTwoSocketsEachThreadStaysInADomainAndAGpusThreadInItsOwn) {
  const devices::Topology topology{"pack:2 [numa] core:96 pu:2"};
  const Locality locality{std::bind_front(&devices::Topology::domain_of, &topology), {0U, std::nullopt}};
  const auto domains_of = [&](const Items& cores) {
    std::set<unsigned> domains;
    for (const std::uint64_t core : cores) domains.insert(topology.domain_of(core));
    return domains;
  };
  for (const int cpus : {190, 10}) {
    const CpuAffinity seats = seat({topology.cores()}, topology.cores(), cpus, 2, locality);
    EXPECT_THAT(domains_of(seats.accelerators[0]), ElementsAre(0));
    EXPECT_THAT(domains_of(seats.accelerators[1]), ElementsAre(1));
    for (int worker = 0; worker < cpus; ++worker) {
      EXPECT_THAT(domains_of(seats.cpu_workers[worker]), ElementsAre(2 * worker / cpus));
      EXPECT_EQ(seats.cpu_workers[worker].size(), cpus == 190 ? 1U : 96U);
    }
  }
}

}  // namespace
}  // namespace orrery::api
