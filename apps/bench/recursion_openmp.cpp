// Fibonacci and mergesort as OpenMP tasks.

#include "recursion.hpp"

namespace {

using namespace orrery::bench;

std::int64_t fibonacci(int n) {
  if (n <= fibonacci_cutoff) return plain_fibonacci(n);
  std::int64_t left = 0;
  std::int64_t right = 0;
#pragma omp task shared(left)
  left = fibonacci(n - 1);
#pragma omp task shared(right)
  right = fibonacci(n - 2);
#pragma omp taskwait
  return left + right;
}

void sort(const std::uint32_t* input, std::uint32_t* output, std::uint32_t* spare, std::int64_t count) {
  if (count <= sort_cutoff) return std::sort(output, std::copy_n(input, count, output));
  const std::int64_t half = count / 2;
#pragma omp task
  sort(input, spare, output, half);  // NOLINT(*-suspicious-call-argument): the levels swap the two.
#pragma omp task
  sort(input + half, spare + half, output + half, count - half);
#pragma omp taskwait
  std::merge(spare, spare + half, spare + half, spare + count, output);
}

template <class Work>
void in_parallel(Work work) {
#pragma omp parallel
#pragma omp single
  work();
}

}  // namespace

int main() {
  std::vector<std::uint32_t> spare(sorted_values);
  return report_recursion(
      [](int n) {
        std::int64_t result = 0;
        in_parallel([&] { result = fibonacci(n); });
        return result;
      },
      [&](const auto& input, auto& output) {
        in_parallel([&] { sort(input.data(), output.data(), spare.data(), sorted_values); });
      });
}
