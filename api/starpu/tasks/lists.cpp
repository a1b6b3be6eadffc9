#include <starpu.h>

#include <utility>

namespace {

void link_between(starpu_task_list& list, starpu_task* previous, starpu_task* task, starpu_task* next) {
  task->prev = previous;
  task->next = next;
  (previous != nullptr ? previous->next : list.head) = task;
  (next != nullptr ? next->prev : list.tail) = task;
}

starpu_task* take(starpu_task_list* list, starpu_task* task) {
  if (task != nullptr) starpu_task_list_erase(list, task);
  return task;
}

}  // namespace

void starpu_task_list_init(starpu_task_list* list) { *list = {}; }
void starpu_task_list_move(starpu_task_list* to, starpu_task_list* from) { *to = std::exchange(*from, {}); }
int starpu_task_list_empty(const starpu_task_list* list) { return list->head == nullptr ? 1 : 0; }

int starpu_task_list_ismember(const starpu_task_list* list, const starpu_task* task) {
  for (const starpu_task* member = list->head; member != nullptr; member = member->next) {
    if (member == task) return 1;
  }
  return 0;
}

void starpu_task_list_push_front(starpu_task_list* list, starpu_task* task) {
  link_between(*list, nullptr, task, list->head);
}
void starpu_task_list_push_back(starpu_task_list* list, starpu_task* task) {
  link_between(*list, list->tail, task, nullptr);
}

void starpu_task_list_erase(starpu_task_list* list, starpu_task* task) {
  (task->prev != nullptr ? task->prev->next : list->head) = task->next;
  (task->next != nullptr ? task->next->prev : list->tail) = task->prev;
  task->prev = task->next = nullptr;
}

starpu_task* starpu_task_list_pop_front(starpu_task_list* list) { return take(list, list->head); }
starpu_task* starpu_task_list_pop_back(starpu_task_list* list) { return take(list, list->tail); }

starpu_task* starpu_task_list_front(const starpu_task_list* list) { return list->head; }
starpu_task* starpu_task_list_back(const starpu_task_list* list) { return list->tail; }
starpu_task* starpu_task_list_begin(const starpu_task_list* list) { return list->head; }
starpu_task* starpu_task_list_end(const starpu_task_list* /*list*/) { return nullptr; }
starpu_task* starpu_task_list_next(const starpu_task* task) { return task->next; }
