// A host of two sockets and 192 cores.

#include <gtest/gtest.h>

#include <orrery/dense.hpp>

#include "memory/memories.hpp"
#include "queues.hpp"

namespace orrery::policies {
namespace {

using core::WorkerId;

struct TwoSockets : ::testing::Test {
  TwoSockets() {
    for (std::size_t worker = 0; worker < hardware.size(); ++worker)
      domains.of_workers.push_back(hardware[worker].domain = worker / 96);
    for (std::size_t domain = 0; domain < 2; ++domain)
      domains.binders.emplace_back([this, domain](std::byte* block, std::size_t) { bound[block] = domain; });
    memories.emplace(std::vector<core::Device*>{}, std::nullopt, core::Memories::Wakers{}, false, domains);
  }

  /// Writes or discards the data on the host.
  void stage(core::Datum& datum, core::Mode mode, WorkerId worker) {
    core::Node node;
    node.operands.reset(1);
    node.operands[0] = {&datum, mode};
    ASSERT_TRUE(memories->host.stage(node, worker));
  }
  core::Datum& make_data() {
    core::Datum& datum = data.emplace_back();
    datum.set_layout(std::make_unique<detail::LayoutOf<Vector<char>>>(Vector<char>::Shape{100'000}));
    memories->enrol(datum);
    return datum;
  }

  std::vector<core::Hardware> hardware{192};
  core::Domains domains{.cpus = 192};
  std::map<std::byte*, std::size_t> bound;
  std::optional<core::Memories> memories;
  std::deque<core::Datum> data;
};

TEST_F(TwoSockets, AWorkerTakesFromItsOwnDomainFirstAndFromAnywhereInTheEnd) {
  const core::CostModel cost_model{hardware, hardware.size(), memories->directory, nullptr};
  Queues queues{cost_model, Order::priority, Stealing::nearest};
  std::array<core::Node, 4> tasks;
  // In the order in which worker 95 is to take them. Only the first two are near enough to be compared.
  const std::array homes{90, 95, 0, 96};
  for (int number = 0; number < 4; ++number) {
    tasks[number].places = core::on_cpus;
    tasks[number].priority = std::array{2, 1, 3, 4}[number];
    queues.push(tasks[number], WorkerId{homes[number]});
  }
  for (core::Node& task : tasks) EXPECT_EQ(queues.pop(WorkerId{95}), &task);
  EXPECT_EQ(queues.pop(WorkerId{95}), nullptr);
}

TEST_F(TwoSockets, DataGetsItsMemoryFromThePoolOfTheDomainThatFirstWritesIt) {
  core::Datum& first = make_data();
  stage(first, core::Mode::write, WorkerId{150});
  std::byte* block = first.host;
  EXPECT_EQ(bound.at(block), 1U);
  stage(first, core::Mode::discard, WorkerId{0});
  stage(first, core::Mode::write, WorkerId{0});
  EXPECT_EQ(bound.at(first.host), 0U);
  core::Datum& second = make_data();
  stage(second, core::Mode::write, WorkerId{191});
  EXPECT_EQ(second.host, block);
}

TEST_F(TwoSockets, DataThatTheProgramWritesIsDealtToTheWorkersThatWillUseIt) {
  for (std::size_t number = 0; number < 192; ++number) {
    core::Datum& datum = make_data();
    stage(datum, core::Mode::write, WorkerId::none);
    EXPECT_EQ(core::index(datum.last_writer), number);
    EXPECT_EQ(bound.at(datum.host), number / 96);
  }
}

}  // namespace
}  // namespace orrery::policies
