#include "forecast.hpp"

#include <gtest/gtest.h>

#include "problems.hpp"

namespace orrery::scalapack {
namespace {

const Hardware sixteen_cores = guess_hardware(Type::d, 16, 16, false);
const Hardware with_a_gpu = guess_hardware(Type::d, 16, 16, true);

Forecast::Work lu(std::int64_t n) { return Forecast::Work{square(Operation::getrf, n)}; }
Forecast::Work eigh(std::int64_t n) { return Forecast::Work{square(Operation::eigh, n)}; }

TEST(Forecast, OnlyLargeCallsGain) {
  EXPECT_FALSE(could_gain(square(Operation::getrf, 512), 16));
  EXPECT_FALSE(could_gain(square(Operation::getrf, 1024), 16));
  EXPECT_TRUE(could_gain(square(Operation::getrf, 4096), 16));
  EXPECT_FALSE(could_gain(square(Operation::add, 40000), 16));
  EXPECT_EQ(Forecast{}.gain(lu(2048), sixteen_cores), 0);
  EXPECT_GT(Forecast{}.gain(lu(16384), sixteen_cores), 0);
  EXPECT_GT(Forecast{}.gain(lu(4096), with_a_gpu), 0);
}

TEST(Forecast, LargeCallsGainOnSixteenCoresOfAnySpeed) {
  using enum Operation;
  for (const auto& [operation, share] :
       {std::pair{potrf, 1.0 / 3}, {trtri, 1.0 / 3}, {getrf, 2.0 / 3}, {gemm, 2.0}}) {
    Problem problem = square(operation, 8192);
    problem.flops = share * std::pow(8192, 3);
    while (operation == gemm && problem.count < 3) problem.add(problem.matrices[0]);
    for (const double rate : {20e9, 60e9, 80e9}) {
      const Hardware hardware{.ranks = 16, .cores = 16, .core_rate = rate};
      EXPECT_GT(Forecast{}.gain(Forecast::Work{problem}, hardware), Forecast::start_seconds(hardware))
          << static_cast<int>(operation) << " at " << rate;
    }
  }
}

TEST(Forecast, ATallPanelGainsNothing) {
  Problem problem = square(Operation::getrf, 256);
  for (const std::int64_t rows : {8192, 1 << 20}) {
    problem.matrices[0].region.rows = rows;
    problem.flops = 256.0 * 256 * static_cast<double>(rows);
    EXPECT_EQ(Forecast{}.gain(Forecast::Work{problem}, sixteen_cores), 0) << rows;
    EXPECT_EQ(Forecast{}.gain(Forecast::Work{problem}, with_a_gpu), 0) << rows;
  }
}

TEST(Forecast, ACallOfAnotherShapeCorrectsNothing) {
  Problem wide = square(Operation::getrf, 1024);
  wide.matrices[0].region.cols = 65536;
  Forecast forecast;
  forecast.learn(Party::scalapack, Forecast::Work{wide}, sixteen_cores, 100);
  EXPECT_EQ(forecast.gain(lu(4096), with_a_gpu), Forecast{}.gain(lu(4096), with_a_gpu));
}

TEST(Forecast, ASmallGainCountsOnceScalapackHasBeenTimed) {
  Forecast forecast;
  EXPECT_EQ(forecast.gain(lu(2048), with_a_gpu), 0);
  forecast.learn(Party::scalapack, lu(2048), with_a_gpu,
                 forecast.seconds(Party::scalapack, lu(2048), with_a_gpu) * 1.3);
  EXPECT_GT(forecast.gain(lu(2048), with_a_gpu), 0);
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
  forecast.learn(Party::scalapack, lu(16384), sixteen_cores, 5);
  forecast.learn(Party::orrery, lu(16384), sixteen_cores, 6);
  EXPECT_EQ(forecast.gain(lu(16384), sixteen_cores), 0);
  EXPECT_EQ(forecast.gain(lu(17000), sixteen_cores), 0);
  forecast.learn(Party::orrery, lu(16384), sixteen_cores, 2);
  forecast.learn(Party::orrery, lu(16384), sixteen_cores, 9);
  EXPECT_NEAR(forecast.gain(lu(16384), sixteen_cores), 3, 1e-9);
}

TEST(Forecast, AStartMustBeEarnedBack) {
  const double of_a_gpu = Forecast::start_seconds(with_a_gpu);
  EXPECT_FALSE(Forecast::earns(0.3, of_a_gpu, 1));
  EXPECT_TRUE(Forecast::earns(3, of_a_gpu, 1));
  EXPECT_TRUE(Forecast::earns(0.3, of_a_gpu, 3600));
  EXPECT_TRUE(Forecast::earns(0.3, Forecast::start_seconds(sixteen_cores), 1));
}

TEST(Forecast, ACallOnTheCoresSaysNothingOfTheGpu) {
  Forecast forecast;
  forecast.learn(Party::orrery, lu(16384), sixteen_cores, 100);
  EXPECT_EQ(forecast.gain(lu(16384), with_a_gpu), Forecast{}.gain(lu(16384), with_a_gpu));
}

}  // namespace
}  // namespace orrery::scalapack
