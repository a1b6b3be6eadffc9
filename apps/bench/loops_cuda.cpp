// bench_loops_cuda stencil|dot|tiny SIZE hand|submitted|replayed: the time of a loop's step on one GPU,
// either through Orrery or with the same kernels on one plain stream. It also prints a checksum of the
// result.

#include <fmt/core.h>

#include <functional>
#include <numeric>
#include <string>

#include <orrery/orrery.hpp>

#include "loop_kernels.hpp"
#include "orrery_runner.hpp"

namespace {

using namespace orrery;
using namespace orrery::bench;
using Plate = Matrix<double>;
using Values = Vector<double>;
using Total = Scalar<double>;

constexpr int parts = 8;
constexpr int tiny_kernels = 64;
/// Each run has so many rounds of two steps, so that a stencil ends in the array where it began.
constexpr int rounds = 200;

struct Result {
  double step_seconds;
  std::vector<double> values;
};

std::vector<double> initial_values(std::int64_t count) {
  std::vector<double> values(count);
  for (std::int64_t i = 0; i < count; ++i) values[i] = static_cast<double>(i * i % 13);
  return values;
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error{cudaGetErrorString(status)};
}

/// It lasts as long as the process.
double* on_device(const std::vector<double>& values) {
  void* block = nullptr;
  check(cudaMalloc(&block, values.size() * sizeof(double)));
  check(cudaMemcpy(block, values.data(), values.size() * sizeof(double), cudaMemcpyDefault));
  check(cudaDeviceSynchronize());
  return static_cast<double*>(block);
}

Result by_hand(const std::string& work, std::int64_t size, std::vector<double> values) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  double* x = on_device(values);
  double* y = on_device(values);
  double* sum = on_device({0});
  const std::int64_t share = size / parts;
  std::function<void()> step = [&] {
    for (int kernel = 0; kernel < tiny_kernels; ++kernel) launch_increment(stream, y + kernel * size, size);
  };
  if (work == "stencil") {
    step = [&] {
      for (int part = 0; part < parts; ++part)
        launch_stencil(stream, y, x, size, size, part * share, (part + 1) * share);
      std::swap(x, y);
    };
  } else if (work == "dot") {
    step = [&] {
      check(cudaMemsetAsync(sum, 0, sizeof(double), stream));
      for (int part = 0; part < parts; ++part)
        launch_dot(stream, x + part * share, y + part * share, share, sum);
      for (int part = 0; part < parts; ++part)
        launch_update(stream, sum, x + part * share, y + part * share, share);
    };
  }
  const double seconds =
      step_seconds(rounds, [&] { step(), step(); }, [&] { check(cudaStreamSynchronize(stream)); });
  check(cudaMemcpy(values.data(), y, values.size() * sizeof(double), cudaMemcpyDefault));
  return {seconds, std::move(values)};
}

constexpr Codelet<In<Plate>, Out<Plate>, Cut> stencil{
    .name = "stencil", .cuda = [](CudaContext& context, auto now, auto next, Cut cut) {
      launch_stencil(context.stream(), now.data, next.data, now.rows, now.cols, cut.before,
                     cut.before + cut.size);
    }};
constexpr Codelet<In<Values>, In<Values>, Reduce<Total, Sum>> dot{
    .name = "dot", .cuda = [](CudaContext& context, auto x, auto y, auto sum) {
      launch_dot(context.stream(), x.data, y.data, x.size, sum.data);
    }};
constexpr Codelet<In<Total>, In<Values>, InOut<Values>> update{
    .name = "update", .cuda = [](CudaContext& context, auto sum, auto x, auto y) {
      launch_update(context.stream(), sum.data, x.data, y.data, x.size);
    }};
constexpr Codelet<InOut<Values>> increment{.name = "increment",
                                           .cuda = [](CudaContext& context, auto values) {
                                             launch_increment(context.stream(), values.data, values.size);
                                           }};

template <class Data>
Result through_orrery(Runtime& rt, typename Data::Shape shape, const Split& how, std::vector<double> values,
                      bool replays, const auto& step) {
  const typename Data::View host = Data::bind(shape, reinterpret_cast<std::byte*>(values.data()));
  const std::array wholes{rt.create<Data>(shape), rt.create<Data>(shape)};
  for (const auto& whole : wholes) Data::copy(host, *rt.overwrite(whole));
  auto x = wholes[0].split(how);
  auto y = wholes[1].split(how);
  const double seconds =
      step_seconds(rounds, loop_body(rt, replays, [&] { step(x, y), step(x, y); }), [&] { rt.wait(); });
  Data::copy(*rt.read(wholes[1]), host);
  return {seconds, std::move(values)};
}

Result through_orrery(const std::string& work, std::int64_t size, std::vector<double> values, bool replays) {
  Runtime rt;
  if (work == "stencil") {
    return through_orrery<Plate>(rt, {size, size}, {.parts = parts, .axis = 1, .halo = 1}, std::move(values),
                                 replays, [&](auto& next, auto& now) {
                                   for (int part = 0; part < parts; ++part)
                                     rt.submit(stencil(now[part], next[part], now[part].cut));
                                   std::swap(now, next);
                                 });
  }
  if (work == "dot") {
    const auto sum = rt.create<Total>();
    return through_orrery<Values>(rt, {size}, {.parts = parts}, std::move(values), replays,
                                  [&](auto& x, auto& y) {
                                    rt.discard(sum);
                                    for (int part = 0; part < parts; ++part)
                                      rt.submit(dot(x[part], y[part], sum));
                                    for (int part = 0; part < parts; ++part)
                                      rt.submit(update(sum, x[part], y[part]));
                                  });
  }
  return through_orrery<Values>(rt, {size * tiny_kernels}, {.parts = tiny_kernels}, std::move(values),
                                replays, [&](auto& /*x*/, auto& y) {
                                  for (const auto& part : y) rt.submit(increment(part));
                                });
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4)
    return std::fputs("usage: bench_loops_cuda stencil|dot|tiny SIZE hand|submitted|replayed\n", stderr), 2;
  const std::string work = argv[1];
  const std::int64_t size = std::stoll(argv[2]);
  std::vector<double> values =
      initial_values(work == "dot" ? size : size * (work == "stencil" ? size : tiny_kernels));
  const Result result = std::string{argv[3]} == "hand" ? by_hand(work, size, std::move(values))
                                                       : through_orrery(work, size, std::move(values),
                                                                        std::string{argv[3]} == "replayed");
  double checksum = 0;
  for (std::size_t i = 0; i < result.values.size(); ++i)
    checksum += result.values[i] * static_cast<double>(1 + i % 251);
  fmt::print("{{\"step_us\":{:.2f},\"checksum\":{}}}\n", 1e6 * result.step_seconds, checksum);
}
