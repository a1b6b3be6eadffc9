#include <starpu.h>

static void triple(void* buffers[], void* arguments) {
  (void)arguments;
  *(int*)STARPU_VARIABLE_GET_PTR(buffers[0]) *= 3;
}

int main(void) {
  struct starpu_codelet codelet = {.cpu_funcs = {triple}, .nbuffers = 1, .modes = {STARPU_RW}};
  int value = 2;
  starpu_data_handle_t handle;
  if (starpu_init(NULL) != 0) return 1;
  starpu_variable_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)&value, sizeof value);
  if (starpu_task_insert(&codelet, STARPU_RW, handle, 0) != 0) return 1;
  starpu_data_unregister(handle);
  starpu_shutdown();
  return value == 6 ? 0 : 1;
}
