#include "forecast.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cmath>

namespace orrery::scalapack {
namespace {

constexpr std::array descriptor{1, 0, 0, 0, 64, 64, 0, 0, 1};
const Hardware sixteen_cores = guess_hardware(Type::d, 16, 16, false);
const Hardware with_a_gpu = guess_hardware(Type::d, 16, 16, true);

Problem square(Operation operation, std::int64_t n) {
  Problem problem{.operation = operation, .type = Type::d, .dimension = n};
  problem.flops = (operation == Operation::eigh ? 14.0 / 3 : 2.0 / 3) * std::pow(n, 3);
  problem.add({.descriptor = descriptor.data(), .region = {0, 0, n, n}});
  return problem;
}

Forecast::Work lu(std::int64_t n) { return Forecast::Work{square(Operation::getrf, n)}; }
Forecast::Work eigh(std::int64_t n) { return Forecast::Work{square(Operation::eigh, n)}; }

TEST(Forecast, OnlyLargeCallsGain) {
  EXPECT_FALSE(could_gain(square(Operation::getrf, 512), 16));
  EXPECT_TRUE(could_gain(square(Operation::getrf, 4096), 16));
  EXPECT_FALSE(could_gain(square(Operation::add, 40000), 16));
  EXPECT_EQ(Forecast{}.gain(lu(2048), sixteen_cores), 0);
  EXPECT_GT(Forecast{}.gain(lu(16384), sixteen_cores), 0);
  EXPECT_GT(Forecast{}.gain(lu(4096), with_a_gpu), 0);
}

TEST(Forecast, OneBlockForEachRankMakesASmallerEigenproblemWorthAGpusStart) {
  constexpr std::array coarse{1, 0, 0, 0, 512, 512, 0, 0, 1};
  Problem problem = square(Operation::eigh, 2048);
  const auto earns_start = [&] {
    return Forecast::earns_start(Forecast{}.gain(Forecast::Work{problem}, with_a_gpu), with_a_gpu, 5);
  };
  EXPECT_FALSE(earns_start());
  problem.matrices[0].descriptor = coarse.data();
  EXPECT_TRUE(earns_start());
}

TEST(Forecast, RanksThatShareCoresGainNothing) {
  EXPECT_EQ(Forecast{}.gain(lu(16384), guess_hardware(Type::d, 16, 8, false)), 0);
}

TEST(Forecast, AnEigenproblemGainsOnlyIfItFitsAGpu) {
  EXPECT_EQ(Forecast{}.gain(eigh(8192), sixteen_cores), 0);
  EXPECT_GT(Forecast{}.gain(eigh(8192), with_a_gpu), 0);
  EXPECT_EQ(Forecast{}.gain(eigh(with_a_gpu.largest_gpu_eigh + 1), with_a_gpu), 0);
}

TEST(Forecast, MeasurementsOverruleTheFormulas) {
  Forecast forecast;
  forecast.learn(Party::scalapack, lu(16384), 5);
  forecast.learn(Party::orrery, lu(16384), 6);
  EXPECT_EQ(forecast.gain(lu(16384), sixteen_cores), 0);
  EXPECT_EQ(forecast.gain(lu(17000), sixteen_cores), 0);
  forecast.learn(Party::orrery, lu(16384), 2);
  forecast.learn(Party::orrery, lu(16384), 9);
  EXPECT_NEAR(forecast.gain(lu(16384), sixteen_cores), 3, 1e-9);
}

TEST(Forecast, AStartMustBeEarnedBack) {
  EXPECT_FALSE(Forecast::earns_start(0.3, with_a_gpu, 1));
  EXPECT_TRUE(Forecast::earns_start(3, with_a_gpu, 1));
  EXPECT_TRUE(Forecast::earns_start(0.3, with_a_gpu, 3600));
  EXPECT_TRUE(Forecast::earns_start(0.3, sixteen_cores, 1));
}

}  // namespace
}  // namespace orrery::scalapack
