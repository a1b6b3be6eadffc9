/* Triples a vector whose interface has a method with the signature of the expected version. */
#ifdef WITH_MPI
#include <starpu_mpi.h>
#else
#include <starpu.h>
#endif

#if STARPU_MAJOR_VERSION != 1 || STARPU_MINOR_VERSION != EXPECTED_MINOR
#error "the package selects another version"
#endif

#define CHECK(call)                        \
  if ((call) != 0) {                       \
    fprintf(stderr, "%s failed\n", #call); \
    return 1;                              \
  }

static int registered_home = -1;

#if EXPECTED_MINOR == 3
static void register_handle(starpu_data_handle_t handle, unsigned home, void* description) {
#else
static void register_handle(starpu_data_handle_t handle, int home, void* description) {
#endif
  registered_home = (int)home;
  starpu_interface_vector_ops.register_data_handle(handle, home, description);
}

static void scale(void* buffers[], void* arguments) {
  int factor;
  starpu_codelet_unpack_args(arguments, &factor);
  int* values = (int*)STARPU_VECTOR_GET_PTR(buffers[0]);
  for (unsigned i = 0; i < STARPU_VECTOR_GET_NX(buffers[0]); i++) values[i] *= factor;
}

int main(void) {
  int values[] = {1, 2, 3};
  int factor = 3;
  struct starpu_codelet codelet = {.cpu_funcs = {scale}, .nbuffers = 1, .modes = {STARPU_RW}};
  struct starpu_vector_interface vector = {.ptr = (uintptr_t)values, .nx = 3, .elemsize = sizeof(int)};
  struct starpu_data_interface_ops ops = starpu_interface_vector_ops;
  ops.register_data_handle = register_handle;

  CHECK(starpu_init(NULL));
  starpu_data_handle_t handle;
  starpu_data_register(&handle, STARPU_MAIN_RAM, &vector, &ops);
  CHECK(registered_home - STARPU_MAIN_RAM);
#ifdef WITH_MPI
  CHECK(starpu_mpi_init(NULL, NULL, 1));
  starpu_mpi_data_register(handle, 7, 0);
  CHECK(starpu_mpi_task_insert(MPI_COMM_WORLD, &codelet, STARPU_RW, handle, STARPU_VALUE, &factor,
                               sizeof factor, 0));
  starpu_data_unregister(handle);
  CHECK(starpu_mpi_shutdown());
#else
  CHECK(starpu_task_insert(&codelet, STARPU_RW, handle, STARPU_VALUE, &factor, sizeof factor, 0));
  starpu_data_unregister(handle);
#endif
  starpu_shutdown();

  int major, minor, release;
  starpu_get_version(&major, &minor, &release);
  printf("StarPU %d.%d: %d %d %d\n", major, minor, values[0], values[1], values[2]);
  return 0;
}
