/* Ends in the way that its argument names. Where one rank differs, it is rank 1. */

#include <pthread.h>
#include <starpu_mpi.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { own_failure = 3, wrong = 4 };

static pthread_barrier_t both_kernels;
static const char* ending;
static int is(const char* name) { return strcmp(ending, name) == 0; }

static void quit(void* buffers[], void* unused) {
  (void)buffers, (void)unused;
  if (is("fail_in_two_kernels")) pthread_barrier_wait(&both_kernels);
  exit(is("exit_in_kernel") ? 0 : own_failure);
}

static void shut_down(void) { starpu_mpi_shutdown(); }

static int child_exits(void) {
  int outcome = 0;
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    exit(0);
  }
  waitpid(child, &outcome, 0);
  return outcome == 0;
}

int main(int argc, char** argv) {
  static struct starpu_codelet quitting = {.cpu_funcs = {quit}};
  static int value;
  starpu_data_handle_t handle = NULL;
  ending = argv[1];
  if (is("fail_in_two_kernels")) {
    pthread_barrier_init(&both_kernels, NULL, 2);
    if (starpu_init(NULL) != 0) return wrong;
    atexit(starpu_shutdown);
    for (int worker = 0; worker < 2; ++worker)
      starpu_task_insert(&quitting, STARPU_EXECUTE_ON_WORKER, worker, 0);
    starpu_task_wait_for_all();
    return wrong;
  }
  if (is("shutdown_at_exit") || is("fork")) atexit(shut_down);
  if (is("started_apart") ? starpu_init(NULL) != 0 || starpu_mpi_init(&argc, &argv, 1) != 0
                          : starpu_mpi_init_conf(&argc, &argv, 1, MPI_COMM_WORLD, NULL) != 0)
    return wrong;
  if (is("fail_in_kernel")) atexit(shut_down);
  const int rank = starpu_mpi_world_rank();

  if (is("fork") && !child_exits()) return wrong;
  if (rank == 1 && is("return_during")) return 0;
  if (rank == 1 && is("fail_during")) return own_failure;
  if (rank == 1 && (is("exit_in_kernel") || is("fail_in_kernel"))) {
    starpu_task_insert(&quitting, 0);
    starpu_task_wait_for_all();
  }

  value = rank;
  starpu_variable_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)&value, sizeof value);
  if (rank == 1) starpu_mpi_send(handle, 0, 7, MPI_COMM_WORLD);
  if (rank == 0) starpu_mpi_recv(handle, 1, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  starpu_data_unregister(handle);
  return value == 1 ? 0 : wrong;
}
