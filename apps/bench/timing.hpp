// It is C++17, for the peers' compilers.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <vector>

namespace orrery::bench {

template <class Work>
double seconds_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

template <class Sample>
std::vector<double> sorted_samples(int count, Sample sample) {
  std::vector<double> samples(count);
  std::generate(samples.begin(), samples.end(), sample);
  std::sort(samples.begin(), samples.end());
  return samples;
}

template <class Sample>
double median_of(int count, Sample sample) {
  return sorted_samples(count, sample).at(count / 2);
}

template <class Sample>
double least_of(int count, Sample sample) {
  return sorted_samples(count, sample).at(0);
}

/// The time of one step of a loop whose `round` makes two. The first of the runs warms up.
template <class Round, class Wait>
double step_seconds(std::int64_t rounds, Round round, Wait wait) {
  const auto run = [&] {
    for (std::int64_t count = 0; count < rounds; ++count) round();
    wait();
  };
  return median_of(5, [&] { return seconds_of(run); }) / static_cast<double>(2 * rounds);
}

}  // namespace orrery::bench
