/* With nothing measured, the cost functions of cholesky_models.c decide how a task runs. Each step of the
 * factorisation has a kernel that the functions call slow and one that they call fast: first as two
 * implementations on the CPUs, and then on the CPUs and on an accelerator, if there is one. The kernels are
 * all empty, and each case is tried both ways round, so nothing else can explain the choices. */
#include <math.h>

#include "cholesky.h"

enum { tile_size = 4096, cpu = 1, other = 2 };

static int last_run;

static void on_cpu(void* buffers[], void* argument) {
  (void)buffers, (void)argument;
  last_run = cpu;
}

static void on_other(void* buffers[], void* argument) {
  (void)buffers, (void)argument;
  last_run = other;
}

/* The kernel that runs, when the CPU's has `cpu_cost` and the one on a worker of type `rival` has
 * `rival_cost`. */
static int winner(cost_function* cpu_cost, enum starpu_worker_archtype rival, cost_function* rival_cost) {
  static int trials;
  char symbol[32];
  snprintf(symbol, sizeof symbol, "steering_%d", ++trials);
  struct starpu_perfmodel model = {.type = STARPU_PERFMODEL_INVALID};
  initialize_chol_model(&model, symbol, cpu_cost, rival_cost);

  struct starpu_codelet codelet = {
      .cpu_funcs = {on_cpu}, .nbuffers = 1, .modes = {STARPU_W}, .model = &model};
  if (rival == STARPU_CUDA_WORKER) {
    codelet.cuda_funcs[0] = on_other;
  } else {
    const int is_cpu = rival == STARPU_CPU_WORKER;
    *(is_cpu ? &codelet.cpu_funcs[1] : &codelet.opencl_funcs[0]) = on_other;
    starpu_perfmodel_set_per_devices_cost_function(&model, is_cpu, rival_cost, rival, 0, 1, -1);
  }

  struct starpu_task* task = starpu_task_create();
  task->cl = &codelet;
  starpu_data_handle_t tile;
  starpu_matrix_data_register(&tile, -1, 0, tile_size, tile_size, 1, sizeof(float));
  task->handles[0] = tile;
  struct starpu_perfmodel_arch* core = starpu_worker_get_perf_archtype(0, STARPU_NMAX_SCHED_CTXS);
  STARPU_ASSERT(fabs(starpu_task_expected_length(task, core, 0) / cpu_cost(task, core, 0) - 1) < 1e-9);

  last_run = 0;
  STARPU_CHECK_RETURN_VALUE(starpu_task_submit(task), "starpu_task_submit");
  starpu_task_wait_for_all();
  starpu_data_unregister(tile);
  starpu_perfmodel_deinit(&model);
  return last_run;
}

int main(void) {
  cost_function* const slow[] = {cpu_chol_task_11_cost, cpu_chol_task_21_cost, cpu_chol_task_22_cost};
  cost_function* const fast[] = {cuda_chol_task_11_cost, cuda_chol_task_21_cost, cuda_chol_task_22_cost};
  const enum starpu_worker_archtype rivals[] = {STARPU_CPU_WORKER, STARPU_CUDA_WORKER, STARPU_OPENCL_WORKER};

  setenv("STARPU_OPENCL_ON_CPUS", "1", 0);
  struct starpu_conf conf;
  starpu_conf_init(&conf);
  conf.sched_policy_name = "dmda";
  conf.ncpus = 2;
  STARPU_CHECK_RETURN_VALUE(starpu_init(&conf), "starpu_init");

  for (int kind = 0; kind < 3; ++kind) {
    if (starpu_worker_get_count_by_type(rivals[kind]) == 0) continue;
    for (int step = 0; step < 3; ++step) {
      STARPU_ASSERT_MSG(winner(slow[step], rivals[kind], fast[step]) == other, "kind %d, step %d", kind,
                        step);
      STARPU_ASSERT_MSG(winner(fast[step], rivals[kind], slow[step]) == cpu, "kind %d, step %d", kind, step);
    }
    printf("steered between cpu and %s\n", starpu_perfmodel_get_archtype_name(rivals[kind]));
  }
  starpu_shutdown();
  return 0;
}
