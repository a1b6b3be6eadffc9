// A list gives its workers in the order in which they were added, and a tree the nearest first.

#include <starpu.h>

#include <algorithm>
#include <span>

#include "runtime/base.hpp"

namespace {

using Collection = starpu_worker_collection;
using Iterator = starpu_sched_ctx_iterator;

bool is_id(int worker) { return worker >= 0 && worker < STARPU_NMAXWORKERS; }

void init(Collection* workers) {
  workers->workerids = orrery::starpu::guarded([] { return new int[STARPU_NMAXWORKERS]; });
  workers->nworkers = 0;
  for (char* flags : {workers->present, workers->is_unblocked, workers->is_master})
    std::fill_n(flags, STARPU_NMAXWORKERS, 0);
}

void deinit(Collection* workers) {
  delete[] workers->workerids;
  workers->workerids = nullptr;
  workers->nworkers = 0;
}

int add(Collection* workers, int worker) {
  if (!is_id(worker) || workers->present[worker] != 0) return -1;
  workers->workerids[workers->nworkers++] = worker;
  workers->present[worker] = workers->is_unblocked[worker] = workers->is_master[worker] = 1;
  return worker;
}

int take_out(Collection* workers, int worker) {
  if (!is_id(worker) || workers->present[worker] == 0) return -1;
  workers->nworkers -= std::ranges::remove(std::span{workers->workerids, workers->nworkers}, worker).size();
  workers->present[worker] = workers->is_unblocked[worker] = workers->is_master[worker] = 0;
  return worker;
}

void init_iterator(Collection* /*workers*/, Iterator* it) { *it = {.possibly_parallel = -1}; }

void init_iterator_for_parallel_tasks(Collection* workers, Iterator* it, starpu_task* task) {
  *it = {.possibly_parallel = task->possibly_parallel != 0 ? 1 : 0};
  // The followers in a team take no tasks.
  for (const int worker : std::span{workers->workerids, workers->nworkers})
    it->visited[worker] = workers->is_master[worker] != 0 ? 0 : 1;
}

unsigned has_next(Collection* workers, Iterator* it) {
  const auto count = static_cast<int>(workers->nworkers);
  while (it->cursor < count && it->visited[workers->workerids[it->cursor]] != 0) ++it->cursor;
  if (it->cursor < count) return 1;
  // Programs go round again without a new iterator.
  if (it->possibly_parallel < 0) init_iterator(workers, it);
  return 0;
}

int next_in_list(Collection* workers, Iterator* it) {
  return has_next(workers, it) != 0 ? workers->workerids[it->cursor++] : -1;
}

int next_in_tree(Collection* workers, Iterator* it) {
  starpu_tree* leaf = starpu_tree_get_neighbour(
      starpu_workers_get_tree(), static_cast<starpu_tree*>(it->value), it->visited, workers->present);
  if (leaf == nullptr) return -1;
  it->value = leaf;
  int* ids = nullptr;
  const int count = starpu_bindid_get_workerids(leaf->id, &ids);
  const int worker = *std::find_if(ids, ids + count,
                                   [&](int id) { return workers->present[id] != 0 && it->visited[id] == 0; });
  it->visited[worker] = 1;
  return worker;
}

constexpr Collection methods(starpu_worker_collection_type type, decltype(Collection::get_next) get_next) {
  return {.type = type,
          .has_next = has_next,
          .get_next = get_next,
          .add = add,
          .remove = take_out,
          .init = init,
          .deinit = deinit,
          .init_iterator = init_iterator,
          .init_iterator_for_parallel_tasks = init_iterator_for_parallel_tasks};
}

}  // namespace

constinit starpu_worker_collection starpu_worker_list = methods(STARPU_WORKER_LIST, next_in_list);
constinit starpu_worker_collection starpu_worker_tree = methods(STARPU_WORKER_TREE, next_in_tree);
