#include <algorithm>
#include <array>
#include <bit>
#include <set>

#include "api/starpu/devices/fixture.hpp"

namespace orrery::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

void add_one_on_cpu(void** buffers, void* /*argument*/) {
  auto* values = std::bit_cast<float*>(STARPU_VECTOR_GET_PTR(buffers[0]));
  for (std::size_t i = 0; i < STARPU_VECTOR_GET_NX(buffers[0]); ++i) values[i] += 1;
}

starpu_codelet add_one{.cpu_funcs = {add_one_on_cpu}, .nbuffers = 1, .modes = {STARPU_RW}};

TEST_P(StarpuDevice, KernelsOfBothSortsAlternateWithCpuTasks) {
  starpu_codelet asynchronous = on_device(double_vector, {STARPU_RW});
  starpu_codelet synchronous = on_device(
      [](void** buffers, void*) {
        DeviceFloats::of_vector(buffers[0]).scale(-1);
        finish_local_stream();
      },
      {STARPU_RW}, false);
  Floats values = ramp(1000);
  Floats expected = values;
  starpu_data_handle_t handle = register_vector(values);
  for (int round = 0; round < 5; ++round) {
    for (starpu_codelet* codelet : {&asynchronous, &synchronous, &asynchronous, &add_one})
      ASSERT_EQ(starpu_task_insert(codelet, STARPU_RW, handle, 0), 0);
    for (float& value : expected) value = 1 - 4 * value;
  }
  starpu_data_unregister(handle);
  EXPECT_EQ(values, expected);
}

TEST_P(StarpuDevice, ASynchronousKernelFindsItsInputsFromAnyStream) {
  static std::vector<Floats> seen;
  seen.clear();
  starpu_codelet doubling = on_device(double_vector, {STARPU_RW});
  starpu_codelet looking =
      on_device([](void** buffers, void*) { seen.push_back(DeviceFloats::of_vector(buffers[0]).peek()); },
                {STARPU_R}, false);
  constexpr std::size_t count = 1 << 21;
  Floats values = ramp(count);
  starpu_data_handle_t handle = register_vector(values);
  for (starpu_codelet* codelet : {&looking, &doubling, &looking})
    ASSERT_EQ(starpu_task_insert(codelet, codelet->modes[0], handle, STARPU_EXECUTE_ON_WORKER, workers[0], 0),
              0);
  starpu_data_unregister(handle);
  EXPECT_TRUE(seen == (std::vector{ramp(count), ramp(count, 2)}));
}

TEST_P(StarpuDevice, AWorkerHasOneStream) {
  static std::set<void*> streams;
  streams.clear();
  starpu_codelet codelet = on_device(
      [](void** buffers, void*) {
        streams.insert(local_stream());
        double_vector(buffers, nullptr);
      },
      {STARPU_RW});
  std::vector<Floats> vectors(16, ramp(10000));
  std::vector<starpu_data_handle_t> handles;
  for (Floats& values : vectors) {
    handles.push_back(register_vector(values));
    ASSERT_EQ(
        starpu_task_insert(&codelet, STARPU_RW, handles.back(), STARPU_EXECUTE_ON_WORKER, workers[0], 0), 0);
  }
  for (starpu_data_handle_t handle : handles) starpu_data_unregister(handle);
  EXPECT_THAT(vectors, Each(ramp(10000, 2)));
  EXPECT_THAT(streams, ElementsAre(::testing::NotNull()));
}

TEST_P(StarpuDevice, ACallbackRunsBeforeTheNextKernelStarts) {
  static float factor;
  factor = 1;
  starpu_codelet codelet = on_device(
      [](void** buffers, void*) { DeviceFloats::of_vector(buffers[0]).scale(factor); }, {STARPU_RW});
  Floats values = ramp(100);
  starpu_data_handle_t handle = register_vector(values);
  const auto raise = +[](void*) { factor += 1; };
  starpu_pause();
  for (int task = 0; task < 5; ++task)
    ASSERT_EQ(starpu_task_insert(&codelet, STARPU_RW, handle, STARPU_CALLBACK, raise, 0), 0);
  starpu_resume();
  starpu_data_unregister(handle);
  EXPECT_EQ(values, ramp(100, 120));
}

/// The device's kernel reads and raises a factor in main memory, which tasks on the device and the CPU change
/// too.
void check_operands_that_stay_on_the_host(starpu_codelet mixed, starpu_codelet doubling) {
  mixed.specific_nodes = 1;
  mixed.nodes[0] = STARPU_SPECIFIC_NODE_LOCAL;
  mixed.nodes[1] = STARPU_SPECIFIC_NODE_CPU;
  Floats values = ramp(100);
  starpu_data_handle_t handle = register_vector(values);
  starpu_data_handle_t factor = nullptr;
  starpu_vector_data_register(&factor, -1, 0, 1 << 16, sizeof(float));
  ASSERT_EQ(starpu_data_acquire(factor, STARPU_W), 0);
  std::fill_n(static_cast<float*>(starpu_data_get_local_ptr(factor)), 1 << 16, 1);
  starpu_data_release(factor);

  starpu_data_handle_t crowd = nullptr;
  starpu_vector_data_register(&crowd, -1, 0, 1 << 16, sizeof(float));
  starpu_codelet crowding{.cpu_funcs = {[](void**, void*) {}}, .nbuffers = 1, .modes = {STARPU_W}};
  for (starpu_codelet* change : {&doubling, &add_one, &doubling}) {
    ASSERT_EQ(starpu_task_insert(change, STARPU_RW, factor, 0), 0);
    starpu_task_wait_for_all();
    ASSERT_EQ(starpu_task_insert(&crowding, STARPU_W, crowd, 0), 0);
    starpu_task_wait_for_all();
    for (int twice = 0; twice < 2; ++twice)
      ASSERT_EQ(starpu_task_insert(&mixed, STARPU_RW, handle, STARPU_RW, factor, 0), 0);
  }
  for (starpu_data_handle_t each : {handle, factor, crowd}) starpu_data_unregister(each);
  EXPECT_EQ(values, ramp(100, 2 * 3 * 5 * 6 * 14 * 15));
}

void scale_by_host_value(void** buffers, void* /*argument*/) {
  float& factor = *std::bit_cast<float*>(STARPU_VECTOR_GET_PTR(buffers[1]));
  DeviceFloats::of_vector(buffers[0]).scale(factor);
  factor += 1;
}

TEST_P(StarpuDevice, AnOperandMayStayOnTheHost) {
  check_operands_that_stay_on_the_host(on_device(scale_by_host_value, {STARPU_RW, STARPU_RW}),
                                       on_device(double_vector, {STARPU_RW}));
}

TEST_P(StarpuDevice, AnOperandThatStaysOnTheHostComesBackFromTheDisk) {
  restart_with("ORRERY_HOST_MEMORY", "300K");
  check_operands_that_stay_on_the_host(on_device(scale_by_host_value, {STARPU_RW, STARPU_RW}),
                                       on_device(double_vector, {STARPU_RW}));
}

TEST_P(StarpuDevice, AnOperandThatStaysOnTheHostTakesNoRoomOnTheDevice) {
  restart_with("ORRERY_DEVICE_MEMORY", "64K");
  starpu_codelet codelet = on_device(scale_by_host_value, {STARPU_RW, STARPU_RW});
  codelet.specific_nodes = 1;
  codelet.nodes[0] = STARPU_SPECIFIC_NODE_LOCAL;
  codelet.nodes[1] = STARPU_MAIN_RAM;
  Floats values = ramp(100);
  Floats factors(1 << 18, 3);
  const std::array handles{register_vector(values), register_vector(factors)};
  ASSERT_EQ(starpu_task_insert(&codelet, STARPU_RW, handles[0], STARPU_RW, handles[1], 0), 0);
  for (starpu_data_handle_t handle : handles) starpu_data_unregister(handle);
  EXPECT_EQ(values, ramp(100, 3));
  EXPECT_EQ(factors[0], 4);
}

TEST_P(StarpuDevice, AHandleMayBeReadInBothPlacesButNotWritten) {
  static std::vector<Floats> seen;
  seen.clear();
  starpu_codelet doubling = on_device(double_vector, {STARPU_RW});
  starpu_codelet both = on_device(
      [](void** buffers, void*) {
        const auto* host = std::bit_cast<float*>(STARPU_VECTOR_GET_PTR(buffers[0]));
        seen = {Floats(host, host + 10), DeviceFloats::of_vector(buffers[1]).peek()};
      },
      {STARPU_R, STARPU_R}, false);
  both.specific_nodes = 1;
  both.nodes[0] = STARPU_SPECIFIC_NODE_CPU;
  both.nodes[1] = STARPU_SPECIFIC_NODE_LOCAL;
  Floats values = ramp(10);
  starpu_data_handle_t handle = register_vector(values);
  for (starpu_codelet* change : {&add_one, &doubling}) {
    ASSERT_EQ(starpu_task_insert(change, STARPU_RW, handle, 0), 0);
    ASSERT_EQ(starpu_task_insert(&both, STARPU_R, handle, STARPU_R, handle, 0), 0);
    starpu_task_wait_for_all();
    const float first = change == &add_one ? 2 : 4;
    EXPECT_THAT(seen, ElementsAre(values, values));
    EXPECT_EQ(values[0], first);
  }
  const auto write = [&] {
    both.modes[1] = STARPU_RW;
    starpu_task_insert(&both, STARPU_R, handle, STARPU_RW, handle, 0);
    starpu_task_wait_for_all();
  };
  EXPECT_MISUSE(write(), "both on the host and on the device");
  starpu_data_unregister(handle);
}

}  // namespace
}  // namespace orrery::testing
