// It is C++17, for the peers' compilers.
#pragma once

#include <algorithm>
#include <chrono>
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

}  // namespace orrery::bench
