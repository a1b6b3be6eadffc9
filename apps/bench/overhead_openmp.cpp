

#include "overhead.hpp"

namespace {

using namespace orrery::bench;

/// Times one thread's submissions and the wait for them, inside a team that is already running.
template <class Submit>
double timed_tasks(Submit submit) {
  double seconds = 0;
#pragma omp parallel
#pragma omp single
  seconds = seconds_of([&] {
    submit();
#pragma omp taskwait
  });
  return seconds;
}

void submit_point(const Cell* left, const Cell* middle, const Cell* right, Cell* out, int work) {
#pragma omp task depend(in : *left, *middle, *right) depend(out : *out)
  out->value = stencil_point(left->value, middle->value, right->value, work);
}

void submit_increment(Cell* counter) {
#pragma omp task depend(inout : *counter)
  ++counter->value;
}

struct Runner {
  static double stencil(std::vector<Cell>& cells, int width, int work) {
    return timed_tasks([&] {
      for_each_point(width, [&](int left, int middle, int right, int out) {
        submit_point(&cells[left], &cells[middle], &cells[right], &cells[out], work);
      });
    });
  }

  static double chain(Cell& counter) {
    return timed_tasks([&] {
      for (int task = 0; task < chain_length; ++task) submit_increment(&counter);
    });
  }
};

}  // namespace

int main() {
  int threads = 0;
#pragma omp parallel reduction(+ : threads)
  ++threads;
  Runner runner;
  report_overhead(runner, threads);
}
