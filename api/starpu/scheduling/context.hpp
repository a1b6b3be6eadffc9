// A scheduling context is a group of the engine's. The initial one needs none until it differs from the
// rank's own policy over all workers.
#pragma once

#include <starpu.h>

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <orrery/group.hpp>

#include "scheduling/policy.hpp"

namespace orrery::policies {
struct BucketPlan;
}

namespace orrery::starpu {

class LocalQueues;

inline constexpr unsigned initial_context = 0;
inline constexpr unsigned no_context = STARPU_NMAX_SCHED_CTXS;

/// What a context is created with.
struct ContextOptions {
  std::string name;
  /// With none, its CPU workers run each task together.
  starpu_sched_policy* policy = nullptr;
  void (*policy_init)(unsigned) = nullptr;
  std::optional<int> min_priority;
  std::optional<int> max_priority;
  unsigned parent = no_context;
  unsigned hierarchy_level = 0;
  /// Whether all workers of its team run the kernel, and not only the first.
  bool has_awake_workers = false;
  void* user_data = nullptr;
  int multiprocessors = 0;
  /// Called on the leader of its team before its first parallel task.
  void (*prepare_team)(void*) = nullptr;
  void* prepare_team_argument = nullptr;
};

/// Changes need `Contexts::mutex`. Queries must not take it, since policies make them under their group's
/// lock.
struct Context : ContextOptions {
  bool is_open() const { return generation.load() != 0; }
  /// Null for a predefined policy, or none.
  starpu_sched_policy* program_policy() const { return local_queues ? policy : nullptr; }

  Members members() const;
  std::vector<int> workers() const { return members().workers; }
  bool contains(int worker) const;
  /// Its CPU workers.
  std::vector<int> cores() const;
  /// Those, if it has no policy; the first leads.
  std::vector<int> team() const { return policy == nullptr ? cores() : std::vector<int>{}; }

  /// Also tells the engine, and the context that it is nested in.
  void set_workers(std::vector<int> ids);
  /// Gives it a group that follows `policy` and `bucket_plan`. It must have no task.
  void open_group();
  void close_group();
  /// Brings `collection` up to date, and tells the program's policy.
  void update_collection();

  unsigned id = 0;
  /// Tells apart the contexts that have had this id, also in earlier runs; 0 while it is free.
  std::atomic<std::uint64_t> generation{0};
  /// Negative for none.
  std::atomic<int> group{-1};
  /// What a task that is `possibly_parallel` becomes.
  enum class Teams : std::uint8_t { none, asleep, awake };
  std::atomic<Teams> teams{Teams::none};
  std::atomic<bool> is_team_prepared{false};

  starpu_worker_collection collection{};
  void* policy_data = nullptr;
  std::shared_ptr<LocalQueues> local_queues;
  std::shared_ptr<policies::BucketPlan> bucket_plan;

  /// Not counted for the initial context.
  std::atomic<int> unfinished{0};
  std::atomic<bool> is_closing{false};
  unsigned inheritor = no_context;
  void (*close_callback)(unsigned, void*) = nullptr;
  void* close_argument = nullptr;
  int first_multiprocessor = 0;

 private:
  void regroup();

  mutable std::mutex members_mutex_;
  Members members_;
};

struct Contexts {
  std::recursive_mutex mutex;
  std::array<Context, STARPU_NMAX_SCHED_CTXS> all;
  std::atomic<bool> has_program_policy{false};
};

Contexts& contexts();
/// Ends the job unless it is open.
Context& context_at(unsigned id);
/// The calling thread's, or else the initial one.
Context& current_context();
std::vector<Context*> open_contexts();
/// The context without a policy whose team the worker leads, among those nested in `parent` if that is given.
Context* context_led_by(int worker, std::optional<unsigned> parent = {});

Context& create_context(std::vector<int> workers, ContextOptions options);
/// If the program has finished submitting to it and its last task has ended, passes its workers on.
void close_if_done(Context& context);

/// For what `starpu_push_local_task` is given.
std::shared_ptr<LocalQueues> make_local_queues();
/// Runs the context's `starpu_sched_policy` as the policy of its group.
core::MakePolicy program_policy_maker(Context& context);

}  // namespace orrery::starpu
