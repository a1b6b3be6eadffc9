#ifndef ORRERY_STARPU_TASK_LIST_H
#define ORRERY_STARPU_TASK_LIST_H

#include <starpu_task.h>

#ifdef __cplusplus
extern "C" {
#endif

struct starpu_task_list {
  struct starpu_task* head;
  struct starpu_task* tail;
};

void starpu_task_list_init(struct starpu_task_list* list);
void starpu_task_list_move(struct starpu_task_list* to, struct starpu_task_list* from);
int starpu_task_list_empty(const struct starpu_task_list* list);
int starpu_task_list_ismember(const struct starpu_task_list* list, const struct starpu_task* task);

void starpu_task_list_push_front(struct starpu_task_list* list, struct starpu_task* task);
void starpu_task_list_push_back(struct starpu_task_list* list, struct starpu_task* task);
void starpu_task_list_erase(struct starpu_task_list* list, struct starpu_task* task);
struct starpu_task* starpu_task_list_pop_front(struct starpu_task_list* list);
struct starpu_task* starpu_task_list_pop_back(struct starpu_task_list* list);

struct starpu_task* starpu_task_list_front(const struct starpu_task_list* list);
struct starpu_task* starpu_task_list_back(const struct starpu_task_list* list);
struct starpu_task* starpu_task_list_begin(const struct starpu_task_list* list);
struct starpu_task* starpu_task_list_end(const struct starpu_task_list* list);
struct starpu_task* starpu_task_list_next(const struct starpu_task* task);

#ifdef __cplusplus
}
#endif

#endif
