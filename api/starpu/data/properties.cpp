// What a handle says of itself, mostly through its interface.

#include <fmt/format.h>
#include <starpu.h>

#include <algorithm>
#include <array>
#include <cstdarg>

#include "data/access.hpp"

namespace orrery::starpu {
namespace {

template <class Method>
Method required(Method method, std::string_view name) {
  if (method == nullptr) fail(fmt::format("the handle's interface has no {}", name));
  return method;
}

/// How many open plans lie above the handle; -1 if one is closed.
int open_depth(const Handle& handle) {
  int depth = 0;
  for (const Plan* plan = handle.part_of; plan != nullptr; plan = plan->parent->part_of, ++depth) {
    if (plan->rights == Rights::none) return -1;
  }
  return depth;
}

}  // namespace
}  // namespace orrery::starpu

using namespace orrery::starpu;

void* starpu_data_get_interface_on_node(starpu_data_handle_t handle, unsigned node) {
  return guarded([&] { return checked(handle).interface_on(node); });
}

starpu_data_interface_ops* starpu_data_get_interface_ops(starpu_data_handle_t handle) {
  return &checked(handle).ops();
}

starpu_data_interface_id starpu_data_get_interface_id(starpu_data_handle_t handle) {
  return checked(handle).ops().interfaceid;
}

int starpu_data_get_home_node(starpu_data_handle_t handle) { return checked(handle).home_node; }

size_t starpu_data_get_size(starpu_data_handle_t handle) {
  return required(checked(handle).ops().get_size, "get_size")(handle);
}

size_t starpu_data_get_alloc_size(starpu_data_handle_t handle) {
  const auto method = checked(handle).ops().get_alloc_size;
  return method != nullptr ? method(handle) : starpu_data_get_size(handle);
}

starpu_ssize_t starpu_data_get_max_size(starpu_data_handle_t handle) {
  const auto method = checked(handle).ops().get_max_size;
  return method != nullptr ? static_cast<starpu_ssize_t>(method(handle)) : -1;
}

void* starpu_data_handle_to_pointer(starpu_data_handle_t handle, unsigned node) {
  if (starpu_data_test_if_allocated_on_node(handle, node) == 0) return nullptr;
  const starpu_data_interface_ops& ops = handle->ops();
  if (ops.to_pointer != nullptr) return ops.to_pointer(handle->interface_on(node), node);
  return ops.handle_to_pointer != nullptr ? ops.handle_to_pointer(handle, node) : nullptr;
}

void* starpu_data_get_local_ptr(starpu_data_handle_t handle) {
  return starpu_data_handle_to_pointer(handle, starpu_worker_get_local_memory_node());
}

int starpu_data_pointer_is_inside(starpu_data_handle_t handle, unsigned node, void* pointer) {
  if (starpu_data_test_if_allocated_on_node(handle, node) == 0) return 0;
  const auto method = handle->ops().pointer_is_inside;
  return method != nullptr ? method(handle->interface_on(node), node, pointer) : -1;
}

starpu_data_handle_t starpu_data_lookup(const void* pointer) {
  const std::scoped_lock lock{registry().mutex};
  Handle* found = nullptr;
  int found_depth = -1;
  for (Handle* handle : registry().handles) {
    if (pointer == nullptr || starpu_data_handle_to_pointer(handle, STARPU_MAIN_RAM) != pointer) continue;
    if (const int depth = open_depth(*handle); depth > found_depth) {
      found = handle;
      found_depth = depth;
    }
  }
  return found;
}

void starpu_data_print(starpu_data_handle_t handle, unsigned node, FILE* stream) {
  const starpu_data_interface_ops& ops = checked(handle).ops();
  std::array<char, 256> shape{};
  if (ops.describe != nullptr)
    ops.describe(starpu_data_get_interface_on_node(handle, node), shape.data(), shape.size() - 1);
  fmt::print(stream, "{} {} at {}\n", ops.name != nullptr ? ops.name : "data", shape.data(),
             starpu_data_handle_to_pointer(handle, node));
}

int starpu_data_pack_node(starpu_data_handle_t handle, unsigned node, void** packed, starpu_ssize_t* bytes) {
  return required(checked(handle).ops().pack_data, "pack_data")(handle, node, packed, bytes);
}

int starpu_data_peek_node(starpu_data_handle_t handle, unsigned node, void* packed, size_t bytes) {
  return required(checked(handle).ops().peek_data, "peek_data")(handle, node, packed, bytes);
}

int starpu_data_unpack_node(starpu_data_handle_t handle, unsigned node, void* packed, size_t bytes) {
  return required(checked(handle).ops().unpack_data, "unpack_data")(handle, node, packed, bytes);
}

int starpu_data_pack(starpu_data_handle_t handle, void** packed, starpu_ssize_t* bytes) {
  return starpu_data_pack_node(handle, starpu_worker_get_local_memory_node(), packed, bytes);
}

int starpu_data_peek(starpu_data_handle_t handle, void* packed, size_t bytes) {
  return starpu_data_peek_node(handle, starpu_worker_get_local_memory_node(), packed, bytes);
}

int starpu_data_unpack(starpu_data_handle_t handle, void* packed, size_t bytes) {
  return starpu_data_unpack_node(handle, starpu_worker_get_local_memory_node(), packed, bytes);
}

void starpu_data_set_sequential_consistency_flag(starpu_data_handle_t handle, unsigned flag) {
  const std::scoped_lock lock{registry().mutex};
  for_subtree(checked(handle), [&](Handle& member) { member.is_sequential = flag != 0; });
}

unsigned starpu_data_get_sequential_consistency_flag(starpu_data_handle_t handle) {
  return checked(handle).is_sequential ? 1 : 0;
}

void starpu_data_set_name(starpu_data_handle_t handle, const char* name) {
  const std::scoped_lock lock{registry().mutex};
  auto& kept = checked(handle).name;
  if (!kept) kept = std::make_unique<decltype(handle->name)::element_type>();
  if (name != nullptr) std::snprintf(kept->data(), kept->size(), "%s", name);
  datum_of(handle).name.label = name != nullptr ? kept->data() : nullptr;
}

void starpu_data_set_coordinates(starpu_data_handle_t handle, unsigned count, ...) {
  std::vector<int> coordinates(count);
  va_list list;
  va_start(list, count);
  for (int& coordinate : coordinates) coordinate = va_arg(list, int);
  va_end(list);
  starpu_data_set_coordinates_array(handle, count, coordinates.data());
}

void starpu_data_set_coordinates_array(starpu_data_handle_t handle, unsigned count, int* coordinates) {
  const std::scoped_lock lock{registry().mutex};
  checked(handle).coordinates.assign(coordinates, coordinates + count);
}

unsigned starpu_data_get_coordinates_array(starpu_data_handle_t handle, unsigned count, int* coordinates) {
  const std::scoped_lock lock{registry().mutex};
  count = std::min(count, static_cast<unsigned>(checked(handle).coordinates.size()));
  std::copy_n(handle->coordinates.begin(), count, coordinates);
  return count;
}

void starpu_data_set_user_data(starpu_data_handle_t handle, void* value) {
  checked(handle).user_data = value;
}

void* starpu_data_get_user_data(starpu_data_handle_t handle) { return checked(handle).user_data; }

void starpu_data_set_sched_data(starpu_data_handle_t handle, void* value) {
  checked(handle).scheduler_data = value;
}

void* starpu_data_get_sched_data(starpu_data_handle_t handle) { return checked(handle).scheduler_data; }

/// The engine gives a commuting task all its data or none, which is all that an arbiter is for.
struct starpu_arbiter {};

starpu_arbiter_t starpu_arbiter_create() { return new starpu_arbiter; }

void starpu_arbiter_destroy(starpu_arbiter_t arbiter) { delete arbiter; }

void starpu_data_assign_arbiter(starpu_data_handle_t /*handle*/, starpu_arbiter_t /*arbiter*/) {}
