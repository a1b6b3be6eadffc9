/* A vector for test_interfaces.c. Each kernel checks the sign that the one before left, and changes it. */

#include "vector.h"

#include "test_interfaces.h"
#undef main

enum { length = 1000 };

static float values[length];
extern struct test_config vector_config;

/* The program asks for the handle before each task. */
static starpu_data_handle_t register_once(void) {
  static starpu_data_handle_t handle;
  if (handle != NULL) return handle;
  for (int i = 0; i < length; ++i) values[i] = (float)i;
  starpu_vector_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)values, length, sizeof(float));
  return handle;
}

static void check(const float* found, const int* sign, enum starpu_worker_archtype kind) {
  vector_config.copy_failed = starpu_worker_get_type(starpu_worker_get_id()) != kind;
  for (int i = 0; i < length; ++i) vector_config.copy_failed |= found[i] != (float)(*sign * i);
}

static void on_cpu(void** buffers, void* sign) {
  float* found = (float*)STARPU_VECTOR_GET_PTR(buffers[0]);
  check(found, sign, STARPU_CPU_WORKER);
  for (int i = 0; i < length; ++i) found[i] = -found[i];
}

static void on_device(void** buffers, void* sign) {
  float found[length] = {0};
  negate_on_device(buffers[0], found);
  check(found, sign, device_kind);
}

/* It has failed until a kernel finds otherwise. */
struct test_config vector_config = {register_once, on_cpu, on_device, on_device, 1, "vector"};

int main(void) {
  if (starpu_init(NULL) != 0) return EXIT_FAILURE;
  const int devices = starpu_worker_get_count_by_type(device_kind);
  starpu_shutdown();
  return devices > 0 ? reference_main() : 77;
}
