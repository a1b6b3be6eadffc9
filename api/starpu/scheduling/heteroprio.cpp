// The buckets of a context whose policy is heteroprio.

#include <fmt/format.h>
#include <starpu_heteroprio.h>

#include "buckets.hpp"
#include "runtime/base.hpp"
#include "scheduling/context.hpp"
#include "scheduling/predefined.hpp"

using namespace orrery::starpu;
using orrery::DeviceKind;
using orrery::policies::BucketPlan;

namespace {

int checked(unsigned bucket) {
  if (bucket >= STARPU_HETEROPRIO_MAX_PRIO)
    fail(fmt::format("heteroprio has {} buckets, so none has the number {}", STARPU_HETEROPRIO_MAX_PRIO,
                     bucket));
  return static_cast<int>(bucket);
}

/// Under another policy, or for workers that Orrery lacks, a plan has nothing to say.
template <class Edit>
void edit_plan(unsigned sched_ctx, starpu_worker_archtype arch, Edit edit) {
  Context& context = context_at(sched_ctx);
  if (context.policy != &predefined_policy("heteroprio") || arch > STARPU_OPENCL_WORKER) return;
  constexpr std::array kinds{DeviceKind::cpu, DeviceKind::cuda, DeviceKind::opencl};

  // Outside the policy's callback the context is in use, and its tasks must end under the old plan.
  const bool is_in_use = context.group >= 0 || !context.workers().empty();
  if (is_in_use) starpu_task_wait_for_all_in_ctx(sched_ctx);
  guarded([&] {
    const std::scoped_lock lock{contexts().mutex};
    if (!context.bucket_plan) context.bucket_plan = std::make_shared<BucketPlan>();
    context.min_priority = context.min_priority.value_or(0);
    context.max_priority = context.max_priority.value_or(STARPU_HETEROPRIO_MAX_PRIO - 1);
    edit(*context.bucket_plan, kinds[arch]);
    if (is_in_use) context.open_group();
  });
}

/// A rank that has no mapping stands for the bucket of its own number.
std::vector<int>& resized(std::vector<int>& preferences, std::size_t size) {
  while (preferences.size() < size) preferences.push_back(static_cast<int>(preferences.size()));
  preferences.resize(size);
  return preferences;
}

}  // namespace

void starpu_heteroprio_set_nb_prios(unsigned sched_ctx, starpu_worker_archtype arch, unsigned max_prio) {
  if (max_prio != 0) checked(max_prio - 1);
  edit_plan(sched_ctx, arch,
            [&](BucketPlan& plan, DeviceKind kind) { resized(plan.preferences[kind], max_prio); });
}

void starpu_heteroprio_set_mapping(unsigned sched_ctx, starpu_worker_archtype arch, unsigned source_prio,
                                   unsigned bucket) {
  edit_plan(sched_ctx, arch, [&](BucketPlan& plan, DeviceKind kind) {
    std::vector<int>& preferences = plan.preferences[kind];
    resized(preferences, std::max<std::size_t>(preferences.size(), checked(source_prio) + 1))[source_prio] =
        checked(bucket);
  });
}

void starpu_heteroprio_set_faster_arch(unsigned sched_ctx, starpu_worker_archtype arch, unsigned bucket) {
  edit_plan(sched_ctx, arch,
            [&](BucketPlan& plan, DeviceKind kind) { plan.buckets[checked(bucket)].fastest = kind; });
}

void starpu_heteroprio_set_arch_slow_factor(unsigned sched_ctx, starpu_worker_archtype arch, unsigned bucket,
                                            float slow_factor) {
  edit_plan(sched_ctx, arch, [&](BucketPlan& plan, DeviceKind kind) {
    plan.buckets[checked(bucket)].slowdowns[kind] = slow_factor;
  });
}
