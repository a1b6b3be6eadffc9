// Creating, changing and deleting contexts.

#include <fmt/format.h>

#include <algorithm>
#include <cstdarg>
#include <ranges>

#include "runtime/argument_list.hpp"
#include "runtime/instance.hpp"
#include "scheduling/context.hpp"
#include "scheduling/hooks.hpp"
#include "scheduling/predefined.hpp"
#include "workers/drivers.hpp"
#include "workers/roster.hpp"

namespace orrery::starpu {
namespace {

std::atomic<std::uint64_t> generations{0};

std::vector<int> joined(std::vector<int> workers, std::span<const int> more) {
  for (const int worker : more) {
    worker_at(worker);
    if (std::ranges::count(workers, worker) == 0) workers.push_back(worker);
  }
  return workers;
}

void change_workers(Context& context, std::vector<int> workers) {
  if (workers == context.workers()) return;
  context.set_workers(std::move(workers));
  if (context.group < 0) context.open_group();
}

/// The functions that name no context mean this one meanwhile.
void call_within(Context& context, void (*function)(unsigned)) {
  if (function == nullptr) return;
  unsigned outer = starpu_sched_ctx_get_context();
  starpu_sched_ctx_set_context(&context.id);
  function(context.id);
  starpu_sched_ctx_set_context(&outer);
}

/// Contexts on one GPU have consecutive shares of it.
int first_free_multiprocessor(const std::vector<int>& workers) {
  int first = 0;
  for (const Context* other : open_contexts()) {
    if (other->multiprocessors != 0 && other->workers() == workers)
      first = std::max(first, other->first_multiprocessor + other->multiprocessors);
  }
  return first;
}

void pass_on_workers(const Context& context) {
  if (context.inheritor == no_context || !contexts().all[context.inheritor].is_open()) return;
  Context& heir = context_at(context.inheritor);
  change_workers(heir, joined(heir.workers(), context.workers()));
}

void destroy(Context& context) {
  context.set_workers({});
  context.close_group();
  if (const starpu_sched_policy* policy = context.program_policy())
    call_within(context, policy->deinit_sched);
  context.generation = 0;
  context.is_closing = false;
  context.collection.deinit(&context.collection);
  for (Context* other : open_contexts()) {
    if (other->inheritor == context.id) other->inheritor = no_context;
    if (other->parent == context.id) other->parent = no_context;
  }
}

ContextOptions read_options(const char* name, ArgumentList& arguments) {
  ContextOptions options{.name = name != nullptr ? name : ""};
  while (const int key = arguments.next_literal<int>()) {
    switch (key) {
      case STARPU_SCHED_CTX_POLICY_NAME:
        if (const char* policy = arguments.next<const char*>()) options.policy = &predefined_policy(policy);
        break;
      case STARPU_SCHED_CTX_POLICY_STRUCT:
        if (auto* policy = arguments.next<starpu_sched_policy*>()) options.policy = policy;
        break;
      case STARPU_SCHED_CTX_POLICY_MIN_PRIO: options.min_priority = arguments.next<int>(); break;
      case STARPU_SCHED_CTX_POLICY_MAX_PRIO: options.max_priority = arguments.next<int>(); break;
      case STARPU_SCHED_CTX_POLICY_INIT: options.policy_init = arguments.next<void (*)(unsigned)>(); break;
      case STARPU_SCHED_CTX_HIERARCHY_LEVEL: options.hierarchy_level = arguments.next<unsigned>(); break;
      case STARPU_SCHED_CTX_NESTED: options.parent = context_at(arguments.next<unsigned>()).id; break;
      case STARPU_SCHED_CTX_AWAKE_WORKERS: options.has_awake_workers = true; break;
      case STARPU_SCHED_CTX_USER_DATA: options.user_data = arguments.next<void*>(); break;
      case STARPU_SCHED_CTX_CUDA_NSMS: options.multiprocessors = arguments.next<int>(); break;
      case STARPU_SCHED_CTX_SUB_CTXS: {
        // Their shares of the GPU were settled when they were created.
        const int* ids = arguments.next<int*>();
        for (const int id : std::span(ids, arguments.next<int>())) context_at(id);
        break;
      }
      default: fail(fmt::format("starpu_sched_ctx_create has no argument {}: the list must end with 0", key));
    }
  }
  return options;
}

/// Up to `most` workers of a kind: those that no other context has, and if allowed, others up to `least`.
void pick(std::vector<int>& picked, starpu_worker_archtype type, int least, int most, bool may_overlap) {
  std::vector<int> ids = workers_of(type);
  const auto taken = std::ranges::stable_partition(ids, [](int worker) {
    return std::ranges::none_of(open_contexts(), [worker](const Context* context) {
      return context->id != initial_context && context->contains(worker);
    });
  });
  std::ptrdiff_t count = std::min<std::ptrdiff_t>(taken.begin() - ids.begin(), std::max(most, 0));
  if (may_overlap) count = std::max(count, std::min<std::ptrdiff_t>(least, std::ssize(ids)));
  picked.insert(picked.end(), ids.begin(), ids.begin() + count);
}

unsigned create_as_listed(int* workerids, int nworkers, const char* name, ArgumentList&& arguments) {
  return guarded([&] {
    ContextOptions options = read_options(name, arguments);
    std::vector<int> workers = nworkers < 0
                                   ? workers_of(STARPU_ANY_WORKER)
                                   : joined({}, std::span(workerids, workerids != nullptr ? nworkers : 0));
    return create_context(std::move(workers), std::move(options)).id;
  });
}

}  // namespace

Context& create_context(std::vector<int> workers, ContextOptions options) {
  Contexts& table = contexts();
  const std::scoped_lock lock{table.mutex};
  auto* context = std::ranges::find(table.all, false, &Context::is_open);
  if (context == table.all.end())
    fail(fmt::format("there can be at most {} scheduling contexts", table.all.size()));

  starpu_sched_policy* policy = options.policy;
  const bool is_own = policy != nullptr && has_methods(*policy);
  if (policy != nullptr && !is_own)
    options.policy = &predefined_policy(policy->policy_name != nullptr ? policy->policy_name : "");
  static_cast<ContextOptions&>(*context) = std::move(options);
  context->id = context - table.all.begin();
  context->policy_data = nullptr;
  context->local_queues = is_own ? make_local_queues() : nullptr;
  context->bucket_plan = nullptr;
  context->inheritor = no_context;
  context->close_callback = nullptr;
  context->first_multiprocessor = first_free_multiprocessor(workers);
  context->collection =
      is_own && policy->worker_type == STARPU_WORKER_TREE ? starpu_worker_tree : starpu_worker_list;
  context->collection.init(&context->collection);
  context->generation = ++generations;

  if (is_own) {
    table.has_program_policy = true;
    call_within(*context, policy->init_sched);
  } else if (context->policy == &predefined_policy("heteroprio")) {
    call_within(*context, context->policy_init);
  }
  context->set_workers(std::move(workers));
  if (context->id != initial_context || context->policy != &predefined_policy("") || context->bucket_plan)
    context->open_group();
  return *context;
}

void close_if_done(Context& context) {
  std::unique_lock lock{contexts().mutex};
  if (context.unfinished != 0 || !context.is_closing.exchange(false)) return;
  pass_on_workers(context);
  const auto callback = context.close_callback;
  void* argument = context.close_argument;
  lock.unlock();
  if (callback != nullptr) callback(context.id, argument);
}

void start_scheduling() {
  launch_drivers();
  const starpu_conf& conf = instance().conf;
  const bool is_named = (conf.sched_policy_name != nullptr && *conf.sched_policy_name != '\0' &&
                         orrery_policy_for(conf.sched_policy_name)) ||
                        starpu_getenv("ORRERY_POLICY") != nullptr;
  ContextOptions options{
      .name = "init",
      .policy = conf.sched_policy != nullptr && !is_named ? conf.sched_policy : &predefined_policy(""),
      .policy_init =
          conf.sched_policy_callback != nullptr ? conf.sched_policy_callback : conf.sched_policy_init};
  if (conf.global_sched_ctx_min_priority != -1) options.min_priority = conf.global_sched_ctx_min_priority;
  if (conf.global_sched_ctx_max_priority != -1) options.max_priority = conf.global_sched_ctx_max_priority;
  create_context(workers_of(STARPU_ANY_WORKER), std::move(options));
}

void stop_scheduling() {
  const std::scoped_lock lock{contexts().mutex};
  const std::vector<Context*> open = open_contexts();
  for (Context* context : std::views::reverse(open)) destroy(*context);
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

unsigned starpu_sched_ctx_create(int* workerids, int nworkers, const char* name, ...) {
  va_list list;
  va_start(list, name);
  const unsigned id = create_as_listed(workerids, nworkers, name, ArgumentList{list});
  va_end(list);
  return id;
}

extern "C" unsigned fstarpu_sched_ctx_create(int* workerids, int nworkers, const char* name, void** list) {
  return create_as_listed(workerids, nworkers, name, ArgumentList{list});
}

unsigned starpu_sched_ctx_create_inside_interval(const char* policy_name, const char* name, int min_ncpus,
                                                 int max_ncpus, int min_ngpus, int max_ngpus,
                                                 unsigned allow_overlap) {
  return guarded([&] {
    const std::scoped_lock lock{contexts().mutex};
    std::vector<int> workers;
    pick(workers, STARPU_CPU_WORKER, min_ncpus, max_ncpus, allow_overlap != 0);
    pick(workers, STARPU_CUDA_WORKER, min_ngpus, max_ngpus, allow_overlap != 0);
    return starpu_sched_ctx_create(workers.data(), static_cast<int>(workers.size()), name,
                                   STARPU_SCHED_CTX_POLICY_NAME, policy_name != nullptr ? policy_name : "",
                                   0);
  });
}

void starpu_sched_ctx_add_workers(int* workerids, unsigned nworkers, unsigned sched_ctx) {
  guarded([&] {
    const std::scoped_lock lock{contexts().mutex};
    Context& context = context_at(sched_ctx);
    change_workers(context, joined(context.workers(), std::span{workerids, nworkers}));
  });
}

void starpu_sched_ctx_remove_workers(int* workerids, unsigned nworkers, unsigned sched_ctx) {
  guarded([&] {
    const std::scoped_lock lock{contexts().mutex};
    Context& context = context_at(sched_ctx);
    std::vector<int> workers = context.workers();
    for (const int worker : std::span{workerids, nworkers}) std::erase(workers, worker);
    change_workers(context, std::move(workers));
  });
}

void starpu_sched_ctx_set_inheritor(unsigned sched_ctx, unsigned inheritor) {
  const std::scoped_lock lock{contexts().mutex};
  context_at(sched_ctx).inheritor = inheritor != no_context ? context_at(inheritor).id : no_context;
}

void starpu_sched_ctx_register_close_callback(unsigned sched_ctx, void (*callback)(unsigned, void*),
                                              void* args) {
  const std::scoped_lock lock{contexts().mutex};
  context_at(sched_ctx).close_callback = callback;
  context_at(sched_ctx).close_argument = args;
}

void starpu_sched_ctx_finished_submit(unsigned sched_ctx) {
  context_at(sched_ctx).is_closing = true;
  guarded([&] { close_if_done(context_at(sched_ctx)); });
}

void starpu_sched_ctx_delete(unsigned sched_ctx) {
  if (sched_ctx == initial_context) fail("the initial scheduling context cannot be deleted");
  if (context_at(sched_ctx).unfinished != 0) starpu_task_wait_for_all_in_ctx(sched_ctx);
  guarded([&] {
    close_if_done(context_at(sched_ctx));
    const std::scoped_lock lock{contexts().mutex};
    // Its close callback may have deleted it.
    if (!contexts().all[sched_ctx].is_open()) return;
    pass_on_workers(context_at(sched_ctx));
    destroy(context_at(sched_ctx));
  });
}
