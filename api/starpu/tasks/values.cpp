// A task's values in one buffer: an `int` that counts them, then for each a `size_t` and that many bytes.
#include <fmt/format.h>
#include <starpu.h>

#include <algorithm>
#include <cstdarg>
#include <span>

#include "runtime/base.hpp"
#include "tasks/spare_blocks.hpp"

using namespace orrery::starpu;

namespace {

using State = starpu_codelet_pack_arg_data;

template <class T>
T read_at(const char* position) {
  T value;
  std::memcpy(&value, position, sizeof value);
  return value;
}

/// `nargs` counts those that are left.
std::span<char> next_value(State& state) {
  if (state.nargs-- <= 0) fail("more values are unpacked than were packed");
  char* start = state.arg_buffer + state.current_offset;
  const auto bytes = read_at<std::size_t>(start);
  state.current_offset += sizeof bytes + bytes;
  return {start + sizeof bytes, bytes};
}

/// Up to the last value, or a null pointer in the list.
State unpack_into(void* values, std::va_list list) {
  State state;
  starpu_codelet_unpack_arg_init(&state, values, 0);
  while (state.nargs != 0) {
    char* destination = va_arg(list, char*);
    if (destination == nullptr) break;
    std::ranges::copy(next_value(state), destination);
  }
  return state;
}

}  // namespace

void starpu_codelet_pack_arg_init(State* state) { *state = {.current_offset = sizeof(int)}; }

void starpu_codelet_pack_arg(State* state, const void* ptr, size_t ptr_size) {
  const std::size_t end = state->current_offset + sizeof ptr_size + ptr_size;
  if (state->arg_buffer == nullptr) {
    state->arg_buffer = static_cast<char*>(guarded(SpareValues::take));
    state->arg_buffer_size = value_buffer_bytes;
  }
  if (end > state->arg_buffer_size) {
    state->arg_buffer_size = 2 * end;
    auto* larger = static_cast<char*>(std::realloc(state->arg_buffer, state->arg_buffer_size));
    if (larger == nullptr) fail(fmt::format("there is no memory for a value of {} bytes", ptr_size));
    state->arg_buffer = larger;
  }
  std::memcpy(state->arg_buffer + state->current_offset, &ptr_size, sizeof ptr_size);
  std::copy_n(static_cast<const char*>(ptr), ptr_size, state->arg_buffer + end - ptr_size);
  state->arg_buffer_used = state->current_offset = end;
  ++state->nargs;
}

void starpu_codelet_pack_arg_fini(State* state, void** cl_arg, size_t* cl_arg_size) {
  if (state->nargs != 0) std::memcpy(state->arg_buffer, &state->nargs, sizeof(int));
  *cl_arg = state->arg_buffer;
  *cl_arg_size = state->arg_buffer_used;
}

void starpu_codelet_pack_args(void** arg_buffer, size_t* arg_buffer_size, ...) {
  State state;
  starpu_codelet_pack_arg_init(&state);
  std::va_list list;
  va_start(list, arg_buffer_size);
  while (const int word = va_arg(list, int)) {
    if (word != STARPU_VALUE) fail("starpu_codelet_pack_args takes only STARPU_VALUE, and 0 at the end");
    const void* value = va_arg(list, void*);
    starpu_codelet_pack_arg(&state, value, va_arg(list, std::size_t));
  }
  va_end(list);
  starpu_codelet_pack_arg_fini(&state, arg_buffer, arg_buffer_size);
}

void starpu_codelet_unpack_arg_init(State* state, void* cl_arg, size_t cl_arg_size) {
  auto* buffer = static_cast<char*>(cl_arg);
  *state = {buffer, cl_arg_size, cl_arg_size, sizeof(int), buffer != nullptr ? read_at<int>(buffer) : 0};
}

void starpu_codelet_unpack_arg(State* state, void* ptr, size_t size) {
  const std::span<char> value = next_value(*state);
  if (value.size() != size) fail(fmt::format("a value of {} bytes is unpacked as {}", value.size(), size));
  std::ranges::copy(value, static_cast<char*>(ptr));
}

void starpu_codelet_pick_arg(State* state, void** ptr, size_t* size) {
  const std::span<char> value = next_value(*state);
  *ptr = value.data();
  *size = value.size();
}

void starpu_codelet_dup_arg(State* state, void** ptr, size_t* size) {
  const std::span<char> value = next_value(*state);
  *ptr = orrery::starpu::allocate_zeroed<char>(*size = value.size());
  std::ranges::copy(value, static_cast<char*>(*ptr));
}

void starpu_codelet_unpack_discard_arg(State* state) { next_value(*state); }
void starpu_codelet_unpack_arg_fini(State* state) { *state = {}; }

void starpu_codelet_unpack_args(void* cl_arg, ...) {
  std::va_list list;
  va_start(list, cl_arg);
  unpack_into(cl_arg, list);
  va_end(list);
}

void starpu_codelet_unpack_args_and_copyleft(void* cl_arg, void* buffer, size_t buffer_size, ...) {
  std::va_list list;
  va_start(list, buffer_size);
  State state = unpack_into(cl_arg, list);
  va_end(list);
  const State rest = state;
  while (state.nargs != 0) next_value(state);
  const std::size_t bytes = state.current_offset - rest.current_offset;
  if (sizeof(int) + bytes > buffer_size)
    fail(fmt::format("the values that are left need {} bytes, not {}", sizeof(int) + bytes, buffer_size));
  // The buffer may be the one that is being read.
  if (bytes != 0)
    std::memmove(static_cast<char*>(buffer) + sizeof(int), rest.arg_buffer + rest.current_offset, bytes);
  std::memcpy(buffer, &rest.nargs, sizeof(int));
}
