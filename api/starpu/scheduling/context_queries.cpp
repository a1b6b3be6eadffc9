#include <algorithm>
#include <climits>

#include "scheduling/context.hpp"
#include "workers/roster.hpp"

using namespace orrery::starpu;

namespace {

unsigned flag(bool value) { return value ? 1 : 0; }

std::vector<int> workers_in(unsigned sched_ctx) {
  return guarded([&] { return context_at(sched_ctx).workers(); });
}

template <class Accept>
std::vector<unsigned> contexts_where(Accept accept) {
  return guarded([&] {
    std::vector<unsigned> ids;
    for (const Context* context : open_contexts()) {
      if (accept(*context)) ids.push_back(context->id);
    }
    return ids;
  });
}

unsigned id_of(const Context* context) { return context != nullptr ? context->id : no_context; }

/// Orrery's own policies take any priority.
bool has_bounded_priorities(const Context& context) { return context.program_policy() != nullptr; }

}  // namespace

unsigned starpu_sched_ctx_get_nworkers(unsigned sched_ctx) { return workers_in(sched_ctx).size(); }

unsigned starpu_sched_ctx_get_workers_list(unsigned sched_ctx, int** workerids) {
  const std::vector<int> workers = workers_in(sched_ctx);
  *workerids = malloc_copy(workers);
  return workers.size();
}

unsigned starpu_sched_ctx_get_workers_list_raw(unsigned sched_ctx, int** workerids) {
  const starpu_worker_collection& collection = context_at(sched_ctx).collection;
  *workerids = collection.workerids;
  return collection.nworkers;
}

starpu_worker_collection* starpu_sched_ctx_get_worker_collection(unsigned sched_ctx) {
  return &context_at(sched_ctx).collection;
}

starpu_worker_collection* starpu_sched_ctx_create_worker_collection(unsigned sched_ctx,
                                                                    starpu_worker_collection_type type) {
  // A context has its collection for life, and the two types differ only in their order.
  starpu_worker_collection& collection = context_at(sched_ctx).collection;
  collection.type = type;
  collection.get_next = (type == STARPU_WORKER_TREE ? starpu_worker_tree : starpu_worker_list).get_next;
  return &collection;
}

void starpu_sched_ctx_delete_worker_collection(unsigned sched_ctx) { context_at(sched_ctx); }

void starpu_sched_ctx_display_workers(unsigned sched_ctx, FILE* output) {
  const std::vector<int> workers = workers_in(sched_ctx);
  std::fprintf(output, "context %u (%s) has %zu worker%s\n", sched_ctx, context_at(sched_ctx).name.c_str(),
               workers.size(), workers.size() == 1 ? "" : "s");
  for (const int worker : workers)
    guarded([&] { std::fprintf(output, "\t%s\n", worker_name(worker).c_str()); });
}

unsigned starpu_sched_ctx_get_nshared_workers(unsigned sched_ctx, unsigned other) {
  return std::ranges::count_if(workers_in(sched_ctx),
                               [&](int worker) { return context_at(other).contains(worker); });
}

unsigned starpu_sched_ctx_contains_worker(int workerid, unsigned sched_ctx) {
  return flag(context_at(sched_ctx).contains(workerid));
}

unsigned starpu_sched_ctx_contains_type_of_worker(starpu_worker_archtype arch, unsigned sched_ctx) {
  return flag(std::ranges::count(workers_in(sched_ctx), arch, starpu_worker_get_type) != 0);
}

unsigned starpu_worker_get_sched_ctx_list(int worker, unsigned** sched_ctx) {
  const auto ids = contexts_where([&](const Context& context) { return context.contains(worker); });
  *sched_ctx = malloc_copy(ids);
  return ids.size();
}

unsigned starpu_sched_ctx_overlapping_ctxs_on_worker(int workerid) {
  return flag(contexts_where([&](const Context& context) { return context.contains(workerid); }).size() > 1);
}

unsigned starpu_sched_ctx_worker_get_id(unsigned sched_ctx) {
  return context_at(sched_ctx).contains(here().worker) ? here().worker : -1;
}

int starpu_sched_ctx_get_worker_rank(unsigned sched_ctx) {
  const std::vector<int> team = guarded([&] { return context_at(sched_ctx).team(); });
  const auto found = std::ranges::find(team, here().worker);
  return found != team.end() ? static_cast<int>(found - team.begin()) : -1;
}

unsigned starpu_sched_ctx_get_inheritor(unsigned sched_ctx) { return context_at(sched_ctx).inheritor; }
unsigned starpu_sched_ctx_get_hierarchy_level(unsigned sched_ctx) {
  return context_at(sched_ctx).hierarchy_level;
}
void* starpu_sched_ctx_get_user_data(unsigned sched_ctx) { return context_at(sched_ctx).user_data; }
void starpu_sched_ctx_set_user_data(unsigned sched_ctx, void* user_data) {
  context_at(sched_ctx).user_data = user_data;
}

// Policies.

starpu_sched_policy* starpu_sched_ctx_get_sched_policy(unsigned sched_ctx) {
  return context_at(sched_ctx).policy;
}
starpu_sched_policy* starpu_sched_get_sched_policy_in_ctx(unsigned sched_ctx) {
  return context_at(sched_ctx).policy;
}
starpu_sched_policy* starpu_sched_get_sched_policy() { return current_context().policy; }
void (*starpu_sched_ctx_get_sched_policy_init(unsigned sched_ctx))(unsigned) {
  return context_at(sched_ctx).policy_init;
}
void (*starpu_sched_ctx_get_sched_policy_callback(unsigned sched_ctx))(unsigned) {
  return context_at(sched_ctx).policy_init;
}
void* starpu_sched_ctx_get_policy_data(unsigned sched_ctx) { return context_at(sched_ctx).policy_data; }

void starpu_sched_ctx_set_policy_data(unsigned sched_ctx, void* policy_data) {
  context_at(sched_ctx).policy_data = policy_data;
}

unsigned starpu_sched_ctx_has_starpu_scheduler(unsigned sched_ctx, unsigned* awake_workers) {
  const Context& context = context_at(sched_ctx);
  if (awake_workers != nullptr) *awake_workers = flag(context.has_awake_workers);
  return flag(context.policy != nullptr);
}

// Priorities.

int starpu_sched_ctx_get_min_priority(unsigned sched_ctx) {
  const Context& context = context_at(sched_ctx);
  return context.min_priority.value_or(has_bounded_priorities(context) ? 0 : INT_MIN);
}

int starpu_sched_ctx_get_max_priority(unsigned sched_ctx) {
  const Context& context = context_at(sched_ctx);
  return context.max_priority.value_or(has_bounded_priorities(context) ? 1 : INT_MAX);
}

int starpu_sched_ctx_set_min_priority(unsigned sched_ctx, int min_prio) {
  context_at(sched_ctx).min_priority = min_prio;
  return 0;
}

int starpu_sched_ctx_set_max_priority(unsigned sched_ctx, int max_prio) {
  context_at(sched_ctx).max_priority = max_prio;
  return 0;
}

int starpu_sched_ctx_min_priority_is_set(unsigned sched_ctx) {
  return context_at(sched_ctx).min_priority ? 1 : 0;
}
int starpu_sched_ctx_max_priority_is_set(unsigned sched_ctx) {
  return context_at(sched_ctx).max_priority ? 1 : 0;
}
int starpu_sched_get_min_priority() { return starpu_sched_ctx_get_min_priority(current_context().id); }
int starpu_sched_get_max_priority() { return starpu_sched_ctx_get_max_priority(current_context().id); }
int starpu_sched_set_min_priority(int min_prio) {
  return starpu_sched_ctx_set_min_priority(current_context().id, min_prio);
}
int starpu_sched_set_max_priority(int max_prio) {
  return starpu_sched_ctx_set_max_priority(current_context().id, max_prio);
}

// Teams.

unsigned starpu_sched_ctx_worker_is_master_for_child_ctx(int workerid, unsigned sched_ctx) {
  return guarded([&] { return id_of(context_led_by(workerid, sched_ctx)); });
}

unsigned starpu_sched_ctx_master_get_context(int masterid) {
  return guarded([&] { return id_of(context_led_by(masterid)); });
}

unsigned starpu_worker_is_slave_somewhere(int workerid) {
  return flag(!contexts_where([&](const Context& context) {
                 const std::vector<int> team = context.team();
                 return std::ranges::count(team, workerid) != 0 && team.front() != workerid;
               }).empty());
}

unsigned starpu_sched_ctx_get_ctx_for_task(starpu_task* task) {
  if (task->possibly_parallel == 0 || here().task != task) return task->sched_ctx;
  const auto teams = contexts_where([&](const Context& context) {
    return context.parent == task->sched_ctx && std::ranges::count(context.team(), here().worker) != 0;
  });
  return teams.empty() ? task->sched_ctx : teams.front();
}

// Shares of a GPU.

int starpu_sched_ctx_get_nsms(unsigned sched_ctx) { return context_at(sched_ctx).multiprocessors; }

int starpu_sched_ctx_get_stream_worker(unsigned sub_ctx) {
  const std::vector<int> workers = workers_in(sub_ctx);
  return workers.empty() ? -1 : workers.front();
}

unsigned starpu_worker_get_sched_ctx_id_stream(unsigned stream_workerid) {
  const auto shares = contexts_where([&](const Context& context) {
    return context.multiprocessors != 0 && context.contains(static_cast<int>(stream_workerid));
  });
  // One worker serves all shares of its GPU, so its task tells which is meant.
  const starpu_task* task = current_task();
  if (task != nullptr && std::ranges::count(shares, task->sched_ctx) != 0) return task->sched_ctx;
  return shares.empty() ? no_context : shares.front();
}

void starpu_sched_ctx_get_sms_interval(int stream_workerid, int* start, int* end) {
  const unsigned id = starpu_worker_get_sched_ctx_id_stream(stream_workerid);
  if (id == no_context) fail("the worker is in no context that was created with STARPU_SCHED_CTX_CUDA_NSMS");
  *start = context_at(id).first_multiprocessor;
  *end = *start + context_at(id).multiprocessors;
}
