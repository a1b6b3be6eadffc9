/* A StarPU kernel has a BLAS of one thread, and the program has its own count again after the wait. */
#include <cblas.h>
#include <starpu.h>
#include <stdio.h>

static int in_kernel;

static void count_threads(void* buffers[], void* argument) {
  (void)buffers;
  (void)argument;
  in_kernel = openblas_get_num_threads();
}

int main(void) {
  static struct starpu_codelet codelet = {.cpu_funcs = {count_threads}};
  openblas_set_num_threads(3);
  const int before = openblas_get_num_threads();
  if (starpu_init(NULL) != 0 || starpu_task_insert(&codelet, 0) != 0) return 1;
  starpu_task_wait_for_all();
  const int after = openblas_get_num_threads();
  starpu_shutdown();
  printf("%d threads before, %d in the kernel, %d after\n", before, in_kernel, after);
  return in_kernel != 1 || after != before;
}
