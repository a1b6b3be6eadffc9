#pragma once

#include <memory>

#include "scheduling/context.hpp"
#include "scheduling/policy.hpp"

namespace orrery::starpu {

/// For what `starpu_push_local_task` is given.
std::shared_ptr<LocalQueues> make_local_queues();
/// Runs the context's `starpu_sched_policy` as the policy of its group.
core::MakePolicy program_policy_maker(Context& context);

}  // namespace orrery::starpu
