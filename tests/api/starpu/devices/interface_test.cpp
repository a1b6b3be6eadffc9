#include <array>
#include <bit>

#include "api/starpu/devices/fixture.hpp"

namespace orrery::testing {
namespace {

constexpr std::size_t pair_count = 50;
constexpr std::size_t pair_bytes = pair_count * sizeof(float);

/// The interface: two arrays.
using Pair = std::array<std::uintptr_t, 2>;

Pair& pair_in(void* interface) { return *static_cast<Pair*>(interface); }

int copy_anywhere(void* from, unsigned from_node, void* to, unsigned to_node, void* async_data) {
  for (const int half : {0, 1})
    starpu_interface_copy(pair_in(from)[half], 0, from_node, pair_in(to)[half], 0, to_node, pair_bytes,
                          async_data);
  return 0;
}

int copy_now(void* from, unsigned from_node, void* to, unsigned to_node) {
  EXPECT_NE(from_node, to_node);
  return copy_anywhere(from, from_node, to, to_node, nullptr);
}

/// The methods from before any_to_any: they block towards the device, and not from it.
starpu_data_copy_methods methods_for_each_device() {
  starpu_data_copy_methods methods{.ram_to_cuda = copy_now, .ram_to_opencl = copy_now};
#ifdef STARPU_USE_CUDA
  methods.cuda_to_ram_async = [](void* from, unsigned from_node, void* to, unsigned to_node,
                                 cudaStream_t stream) {
    int outcome = 0;
    for (const int half : {0, 1}) {
      outcome = starpu_cuda_copy_async_sync(std::bit_cast<void*>(pair_in(from)[half]), from_node,
                                            std::bit_cast<void*>(pair_in(to)[half]), to_node, pair_bytes,
                                            stream, cudaMemcpyDeviceToHost);
    }
    return outcome;
  };
#endif
#ifdef STARPU_USE_OPENCL
  methods.opencl_to_ram_async = [](void* from, unsigned from_node, void* to, unsigned to_node,
                                   cl_event* event) {
    starpu_opencl_copy_async_sync(pair_in(from)[0], 0, from_node, pair_in(to)[0], 0, to_node, pair_bytes,
                                  nullptr);
    return starpu_opencl_copy_async_sync(pair_in(from)[1], 0, from_node, pair_in(to)[1], 0, to_node,
                                         pair_bytes, event);
  };
#endif
  return methods;
}

starpu_data_interface_ops pair_ops(const starpu_data_copy_methods& methods) {
  starpu_data_interface_ops ops{};
  ops.register_data_handle = [](starpu_data_handle_t handle, auto home, void* interface) {
    pair_in(starpu_data_get_interface_on_node(handle, home)) = pair_in(interface);
  };
  ops.allocate_data_on_node = [](void* interface, unsigned node) -> starpu_ssize_t {
    for (std::uintptr_t& array : pair_in(interface)) array = starpu_malloc_on_node(node, pair_bytes);
    return 2 * pair_bytes;
  };
  ops.free_data_on_node = [](void* interface, unsigned node) {
    for (const std::uintptr_t array : pair_in(interface)) starpu_free_on_node(node, array, pair_bytes);
  };
  ops.copy_methods = &methods;
  ops.get_size = [](starpu_data_handle_t) { return 2 * pair_bytes; };
  ops.footprint = [](starpu_data_handle_t) { return std::uint32_t{1}; };
  ops.interfaceid = STARPU_UNKNOWN_INTERFACE_ID;
  ops.interface_size = sizeof(Pair);
  return ops;
}

TEST_P(StarpuDevice, AProgramsOwnInterfaceMovesByEitherSortOfMethod) {
  starpu_codelet codelet = on_device(
      [](void** buffers, void*) {
        DeviceFloats{pair_in(buffers[0])[0], 0, pair_count}.scale(2);
        DeviceFloats{pair_in(buffers[0])[1], 0, pair_count}.scale(3);
      },
      {STARPU_RW});
  for (const auto& methods :
       {starpu_data_copy_methods{.any_to_any = copy_anywhere}, methods_for_each_device()}) {
    starpu_data_interface_ops ops = pair_ops(methods);
    Floats first = ramp(pair_count);
    Floats second = ramp(pair_count, -1);
    Pair pair{std::bit_cast<std::uintptr_t>(first.data()), std::bit_cast<std::uintptr_t>(second.data())};
    starpu_data_handle_t handle = nullptr;
    starpu_data_register(&handle, STARPU_MAIN_RAM, &pair, &ops);
    for (const int worker : {workers.front(), workers.back()})
      ASSERT_EQ(starpu_task_insert(&codelet, STARPU_RW, handle, STARPU_EXECUTE_ON_WORKER, worker, 0), 0);
    starpu_data_unregister(handle);
    EXPECT_EQ(first, ramp(pair_count, 4));
    EXPECT_EQ(second, ramp(pair_count, -9));
  }
}

}  // namespace
}  // namespace orrery::testing
