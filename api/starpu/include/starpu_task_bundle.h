#ifndef ORRERY_STARPU_TASK_BUNDLE_H
#define ORRERY_STARPU_TASK_BUNDLE_H

#ifdef __cplusplus
extern "C" {
#endif

struct starpu_task;
struct starpu_perfmodel_arch;

/* A hint: the tasks of a bundle are placed one by one. */
typedef struct starpu_task_bundle* starpu_task_bundle_t;

void starpu_task_bundle_create(starpu_task_bundle_t* bundle);
int starpu_task_bundle_insert(starpu_task_bundle_t bundle, struct starpu_task* task);
int starpu_task_bundle_remove(starpu_task_bundle_t bundle, struct starpu_task* task);
void starpu_task_bundle_close(starpu_task_bundle_t bundle);
double starpu_task_bundle_expected_length(starpu_task_bundle_t bundle, struct starpu_perfmodel_arch* arch,
                                          unsigned nimpl);
double starpu_task_bundle_expected_data_transfer_time(starpu_task_bundle_t bundle, unsigned memory_node);

#ifdef __cplusplus
}
#endif

#endif
