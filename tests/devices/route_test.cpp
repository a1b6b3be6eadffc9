// Takes every layout along every route. Each stop checks every element, and changes it.

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "devices/cuda_kernels.hpp"
#include "devices/opencl/fixture.hpp"
#include "devices/route_layouts.hpp"
#include "support/codelets.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using namespace samples;

constexpr const char* opencl_source = R"(
  __kernel void check_and_step(__global int* values, long offset, int first, __global int* status, long word) {
    if (values[offset + get_global_id(0)]++ != first + get_global_id(0)) status[word] = 7;
  })";

/// Calls `visit(values, count, first)` for each run, where `first` is what its first element should hold.
template <class Sample>
void for_each_run(typename Sample::Data::View view, int stop,
                  const std::function<void(int*, std::int64_t, int)>& visit) {
  int seen = 0;
  Sample::runs(view, [&](int* values, std::int64_t count) {
    visit(values, count, stop + seen);
    seen += static_cast<int>(count);
  });
  if (seen != Sample::count) throw std::runtime_error{"the view has the wrong size"};
}

template <class Sample>
void number_elements(typename Sample::Data::View view) {
  for_each_run<Sample>(
      view, 0, [](int* values, std::int64_t count, int first) { std::iota(values, values + count, first); });
}

template <class Sample>
constexpr Codelet<InOut<typename Sample::Data>, int> visit_stop{
    .name = "stop",
    .cpu =
        [](auto view, int stop) {
          for_each_run<Sample>(view, stop, [](int* values, std::int64_t count, int first) {
            for (std::int64_t i = 0; i < count; ++i) {
              if (values[i]++ != first + i) throw std::runtime_error{"an element is wrong"};
            }
          });
        },
    .cuda =
        [](CudaContext& context, auto view, int stop) {
          for_each_run<Sample>(view, stop,
                               [&](auto... run) { cuda_kernels().check_and_step(context, run...); });
        },
    .opencl =
        [](OpenClContext& context, auto view, int stop) {
          for_each_run<Sample>(view, stop, [&](int* values, std::int64_t count, int first) {
            context.kernel(opencl_source, "check_and_step")
                .launch({count}, values, first, context.status_word());
          });
        }};

struct Route {
  /// Worker 0 is a CPU.
  std::vector<TaskOptions> stops;
  /// The counter that shows that the data took the route.
  std::uint64_t Statistics::* evidence;
  /// Fills the host's memory with other data before each stop.
  bool crowds_out = false;
};

template <class Sample>
void travel(Runtime& runtime, const Route& route, const Handle<typename Sample::Data>& handle,
            bool is_borrowed) {
  SCOPED_TRACE(std::string{typeid(Sample).name()} + (is_borrowed ? ", borrowed" : ""));
  std::uint64_t moved = -(runtime.statistics().*route.evidence);
  int stop = 0;
  for (const TaskOptions& place : route.stops) {
    if (route.crowds_out) {
      runtime.wait();
      const auto crowd =
          runtime.create<Numbers>({static_cast<std::int64_t>(runtime.machine().memory_limit / sizeof(int))});
      runtime.submit(fill(crowd, -1));
      runtime.wait();
    }
    runtime.submit(visit_stop<Sample>(handle, stop++), place);
  }
  EXPECT_NO_THROW(runtime.wait());
  moved += runtime.statistics().*route.evidence;
  runtime.all_reduce(std::span{&moved, 1});
  // Borrowed memory is never spilled.
  EXPECT_GE(moved, route.crowds_out && is_borrowed ? 0 : Sample::count * sizeof(int));
}

template <class Sample>
void take_along(Runtime& runtime, const Route& route) {
  using Data = typename Sample::Data;
  const auto created = runtime.create<Data>(Sample::shape, {.owner = 0});
  if constexpr (VariableSized<Data>) {
    runtime.submit(task(
        "grow", [](auto data) { number_elements<Sample>(data.resize(OfUser::shape)); }, Resize{created}));
  } else {
    runtime.submit(task("number", number_elements<Sample>, Out{created}));
  }
  travel<Sample>(runtime, route, created, false);

  if constexpr (requires { Sample::lend(nullptr); }) {
    constexpr int gap = -99;
    std::vector<int> memory(2000, gap);
    number_elements<Sample>(Sample::lend(memory.data()));
    travel<Sample>(runtime, route, runtime.borrow<Data>(Sample::lend(memory.data()), {.owner = 0}), true);
    EXPECT_EQ(std::ranges::count(memory, gap), std::ssize(memory) - Sample::count);
  }
}

template <class... Samples>
void take_all_along(Runtime& runtime, const Route& route) {
  (take_along<Samples>(runtime, route), ...);
}

void take_every_layout(Runtime& runtime, const Route& route) {
  take_all_along<OfNothing, OfScalar, OfVector, OfMatrix, OfBlock, OfArray, OfCsr, OfBcsr, OfCoo, OfUser,
                 OfVariable>(runtime, route);
}

const Route there_and_back{{{.worker = 0}, {.worker = 1}, {.worker = 1}, {.worker = 0}},
                           &Statistics::bytes_from_devices};
const std::vector<TaskOptions> between_devices{{.worker = 1}, {.worker = 2}, {.worker = 1}, {.worker = 0}};

TEST(Routes, ThroughCuda) {
  if (!can_test_cuda()) GTEST_SKIP() << "there is no CUDA device";
  Runtime runtime{{.cpus = 1, .cuda = 1, .policy = "lws", .opencl = 0}};
  take_every_layout(runtime, there_and_back);
}

TEST(Routes, BetweenSimulatedDevicesDirectlyAndThroughTheHost) {
  run_world({.cpus = 1, .devices = 2, .linked_devices = 2}, [](Runtime& runtime) {
    take_every_layout(runtime, {between_devices, &Statistics::bytes_between_devices});
  });
  run_world({.cpus = 1, .devices = 2}, [](Runtime& runtime) {
    take_every_layout(runtime, {between_devices, &Statistics::bytes_from_devices});
    EXPECT_EQ(runtime.statistics().bytes_between_devices, 0U);
  });
}

TEST(Routes, BetweenRanks) {
  run_world({.ranks = 3, .cpus = 1, .devices = 1}, [](Runtime& runtime) {
    take_every_layout(runtime, {{{.rank = 1, .worker = 0}, {.rank = 2, .worker = 1}, {.rank = 0}},
                                &Statistics::bytes_sent});
  });
}

TEST(Routes, ToDiskAndBack) {
  run_world(
      {.cpus = 1, .devices = 1, .threads = true, .settings = {.host_memory = 6000}}, [](Runtime& runtime) {
        take_every_layout(
            runtime, {{{.worker = 0}, {.worker = 1}, {.worker = 0}}, &Statistics::bytes_from_disk, true});
      });
}

using OpenClRoutes = OpenClTest;

TEST_F(OpenClRoutes, ThroughOpenCl) {
  Settings settings = only_opencl();
  settings.cpus = 1;
  Runtime runtime{settings};
  take_every_layout(runtime, there_and_back);
}

TEST_F(OpenClRoutes, BetweenTwoDevices) {
  if (device_count < 2) GTEST_SKIP() << "there is only one OpenCL device";
  Settings settings = only_opencl(2);
  settings.cpus = 1;
  Runtime runtime{settings};
  take_every_layout(runtime, {between_devices, &Statistics::bytes_between_devices});
}

TEST_F(OpenClRoutes, BetweenCudaAndOpenCl) {
  if (on_gpu() || !can_test_cuda()) GTEST_SKIP() << "this needs a CUDA device beside PoCL";
  Settings settings = only_opencl();
  settings.cpus = settings.cuda = 1;
  Runtime runtime{settings};
  take_every_layout(runtime, {between_devices, &Statistics::bytes_from_devices});
}

}  // namespace
}  // namespace orrery::testing
