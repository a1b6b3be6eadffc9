// Fibonacci and mergesort as tasks that submit tasks.

#include <orrery/orrery.hpp>

#include "recursion.hpp"

namespace {

using namespace orrery;
using namespace orrery::bench;
using Number = Scalar<std::int64_t>;
using Values = Vector<std::uint32_t>;

void fibonacci(Runtime& rt, int n, const Handle<Number>& result) {
  const auto kernel = [&rt, n, result](auto own) {
    if (n <= fibonacci_cutoff) {
      *own = plain_fibonacci(n);
      return;
    }
    const auto left = rt.create<Number>();
    const auto right = rt.create<Number>();
    fibonacci(rt, n - 1, left);
    fibonacci(rt, n - 2, right);
    rt.submit(
        task("add", [](auto a, auto b, auto sum) { *sum = *a + *b; }, In{left}, In{right}, Out{result}));
  };
  rt.submit(task("fibonacci", kernel, Out{result}));
}

void sort(Runtime& rt, const std::uint32_t* input, const Handle<Values>& output) {
  const auto kernel = [&rt, input, output](auto own) {
    if (own.size <= sort_cutoff) return std::sort(own.data, std::copy_n(input, own.size, own.data));
    const std::int64_t half = own.size / 2;
    const auto left = rt.create<Values>({half});
    const auto right = rt.create<Values>({own.size - half});
    sort(rt, input, left);
    sort(rt, input + half, right);
    const auto merge = [](auto a, auto b, auto all) {
      std::merge(a.begin(), a.end(), b.begin(), b.end(), all.begin());
    };
    rt.submit(task("merge", merge, In{left}, In{right}, Out{output}));
  };
  rt.submit(task("sort", kernel, Out{output}));
}

}  // namespace

int main() {
  Runtime rt{{.cuda = 0, .opencl = 0}};
  return report_recursion(
      [&](int n) {
        const auto result = rt.create<Number>();
        fibonacci(rt, n, result);
        return rt.get(result);
      },
      [&](const auto& input, auto& output) {
        sort(rt, input.data(), rt.borrow(std::span{output}));
        rt.wait();
      });
}
