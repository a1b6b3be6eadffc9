// When a runtime starts, and on which devices. The hosts and the runtime are stand-ins: 16 cores and a GPU.

#include "process_group.hpp"

#include <gtest/gtest.h>

#include <list>
#include <vector>

#include "loader.hpp"
#include "problems.hpp"

namespace orrery::scalapack {
namespace {

using enum Devices;

constexpr double core_rate = 25e9;

std::vector<Devices> starts;
int running = 0;
bool gpu_is_broken = false;
Outcome result = Outcome::served;

class StandIn final : public Server {
 public:
  StandIn() { EXPECT_EQ(++running, 1); }
  ~StandIn() override { --running; }

  /// The cores turn out slower than was guessed.
  Hardware hardware(Type /*type*/, Hardware guess) override {
    guess.core_rate = core_rate;
    return guess;
  }
  Result serve(const Problem& /*problem*/, const Seat& /*seat*/) override { return {result}; }
};

class Start : public testing::Test {
 protected:
  Start() {
    starts.clear();
    gpu_is_broken = false;
    result = Outcome::served;
  }
  ~Start() override { group_.stop(); }

  Outcome call(const Problem& problem, bool is_demanded = false) {
    const Outcome outcome = group_.prepare(problem, MPI_COMM_SELF, is_demanded);
    if (outcome != Outcome::served) return outcome;
    if (group_.serve(problem, {}, true).outcome != Outcome::served) return result;
    // The stand-in takes no time, so this says that it took what was expected.
    Hardware used = guess_hardware(Type::d, 16, 16, starts.back() == all);
    used.core_rate = core_rate;
    group_.note_duration(problem, Party::orrery,
                         Forecast{}.seconds(Party::orrery, Forecast::Work{problem}, used));
    return outcome;
  }
  Outcome lu(std::int64_t n) { return call(square(Operation::getrf, n)); }

 private:
  static inline std::list<ProcessGroup> groups;
  ProcessGroup& group_ = groups.emplace_back(MPI_COMM_SELF, Hosts{MPI_COMM_SELF, 16, 16, true});
};

TEST_F(Start, AShortCallStartsNothing) {
  EXPECT_EQ(lu(3000), Outcome::start_not_earned);
  EXPECT_TRUE(starts.empty());
}

TEST_F(Start, ALongCallStartsTheGpuAtOnce) {
  EXPECT_EQ(lu(16384), Outcome::served);
  EXPECT_EQ(lu(5000), Outcome::served);
  EXPECT_EQ(starts, std::vector{all});
}

TEST_F(Start, TheCoresServeUntilTheyHaveEarnedTheGpusStart) {
  EXPECT_EQ(lu(5000), Outcome::served);
  EXPECT_EQ(starts, std::vector{cores});
  EXPECT_EQ(call(square(Operation::eigh, 1500)), Outcome::start_not_earned);
  for (int count = 0; count < 20; ++count) EXPECT_EQ(lu(5000), Outcome::served);
  EXPECT_EQ(starts, (std::vector{cores, all}));
  EXPECT_EQ(call(square(Operation::eigh, 1500)), Outcome::served);
}

TEST_F(Start, CallsThatFailEarnNothing) {
  result = Outcome::matrix;
  for (int count = 0; count < 20; ++count) EXPECT_EQ(lu(5000), Outcome::matrix);
  EXPECT_EQ(starts, std::vector{cores});
}

TEST_F(Start, TheCoresGoOnIfTheGpuFails) {
  gpu_is_broken = true;
  for (int count = 0; count < 3; ++count) EXPECT_EQ(lu(16384), Outcome::served);
  EXPECT_EQ(starts, (std::vector{all, cores}));
}

TEST_F(Start, ADemandedCallGetsAllDevices) {
  EXPECT_EQ(call(square(Operation::getrf, 10), true), Outcome::served);
  EXPECT_EQ(starts, std::vector{all});
}

TEST_F(Start, OneBlockForEachRankMakesASmallerEigenproblemWorthAGpu) {
  EXPECT_EQ(call(square(Operation::eigh, 2048)), Outcome::start_not_earned);
  EXPECT_EQ(call(square(Operation::eigh, 2048, true)), Outcome::served);
}

}  // namespace

bool has_room_to_start(MPI_Comm /*grid*/, const Hosts& /*hosts*/, const Problem& /*problem*/) { return true; }

std::unique_ptr<Server> start_server(MPI_Comm /*grid*/, const Hosts& /*hosts*/, Devices devices) {
  starts.push_back(devices);
  return devices == all && gpu_is_broken ? nullptr : std::make_unique<StandIn>();
}

}  // namespace orrery::scalapack
