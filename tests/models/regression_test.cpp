#include "regression.hpp"

#include <cmath>
#include <random>

#include <gmock/gmock.h>

#include "support/world.hpp"

namespace orrery::models {
namespace {

using testing::for_each_seed;

/// With 3% of noise. One sample in ten is up to 400 times too slow, and one in fifty as much too fast.
double spoiled(double seconds, std::mt19937_64& random) {
  const double outlier = std::uniform_real_distribution{3.0, 400.0}(random);
  const auto lot = random() % 50;
  if (lot < 5) return seconds * outlier;
  if (lot == 5) return seconds / outlier;
  return seconds * std::lognormal_distribution{0.0, 0.03}(random);
}

std::vector<Observation> power_law(double a, double b, double c, std::mt19937_64& random) {
  std::vector<Observation> observations;
  for (int i = 0; i < 250; ++i) {
    const double size = std::pow(1e4, i / 249.0);
    observations.push_back({size, {}, spoiled(a * std::pow(size, b) + c, random)});
  }
  return observations;
}

TEST(Regression, RecoversAPowerLawWithAConstantFromNoiseAndOutliers) {
  for_each_seed(40, [](std::uint64_t seed) {
    std::mt19937_64 random{seed};
    const double a = std::pow(10.0, -3.0 - static_cast<double>(seed % 7));
    const double b = 1 + 0.5 * static_cast<double>(seed % 5);
    const double c = a * std::pow(30.0, b);
    const Regression found = fit(Fit::power_plus_constant, power_law(a, b, c, random)).value();
    EXPECT_NEAR(found.a, a, 0.1 * a);
    EXPECT_NEAR(found.b, b, 0.015);
    EXPECT_NEAR(found.c, c, 0.04 * c);
    EXPECT_LT(found.error, 0.04);
  });
}

TEST(Regression, RecoversAPowerLaw) {
  for_each_seed(20, [](std::uint64_t seed) {
    std::mt19937_64 random{seed};
    const Regression found = fit(Fit::power, power_law(2e-9, 2.5, 0, random)).value();
    EXPECT_NEAR(found.a, 2e-9, 1e-10);
    EXPECT_NEAR(found.b, 2.5, 0.01);
    EXPECT_EQ(found.c, 0);
  });
}

TEST(Regression, RecoversTheCoefficientsOfTermsOfAnyMagnitude) {
  for_each_seed(20, [](std::uint64_t seed) {
    std::mt19937_64 random{seed};
    const auto spread = [&](double most) { return std::pow(most, std::uniform_real_distribution{}(random)); };
    std::vector<Terms> tasks(250);
    std::vector<Observation> observations;
    for (Terms& terms : tasks) {
      terms = {{"flops", 1e7 * spread(1e4)}, {"passes", spread(1e3)}, {"unused", 0}};
      observations.push_back(
          {1, terms, spoiled(0.01 + 1e-11 * terms[0].value + 1e-3 * terms[1].value, random)});
    }
    const Regression found = fit(Fit::automatic, observations).value();
    EXPECT_NEAR(found.c, 0.01, 1e-3);
    EXPECT_NEAR(found.coefficients.at(0).value, 1e-11, 5e-13);
    EXPECT_NEAR(found.coefficients.at(1).value, 1e-3, 5e-5);
    EXPECT_NEAR(found.seconds(0, {{"flops", 1e11}, {"passes", 1e3}, {"unused", 0}}), 2.01, 0.08);
    EXPECT_TRUE(std::isnan(found.seconds(0, {{"flops", 1e11}})));
  });
}

TEST(Regression, IsAbsentOrSimplerWhenThePointsDoNotDetermineIt) {
  EXPECT_FALSE(fit(Fit::power, {{100, {}, 1}, {101, {}, 2}}));
  EXPECT_FALSE(fit(Fit::power, {{0, {}, 1}}));
  EXPECT_FALSE(fit(Fit::linear, {{1, {}, 1}, {2, {}, 2}}));
  EXPECT_EQ(fit(Fit::power_plus_constant, {{1, {}, 1}, {2, {}, 2}, {4, {}, 4}}).value().form, Fit::power);
}

}  // namespace
}  // namespace orrery::models
