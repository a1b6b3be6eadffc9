/* What cholesky_models.c defines. It includes a header of this name. */
#include <starpu.h>

typedef double cost_function(struct starpu_task*, struct starpu_perfmodel_arch*, unsigned);

cost_function cpu_chol_task_11_cost, cpu_chol_task_21_cost, cpu_chol_task_22_cost;
cost_function cuda_chol_task_11_cost, cuda_chol_task_21_cost, cuda_chol_task_22_cost;

void initialize_chol_model(struct starpu_perfmodel* model, char* symbol, cost_function* on_cpu,
                           cost_function* on_cuda);
