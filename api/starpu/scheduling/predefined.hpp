#pragma once

#include <string_view>

struct starpu_sched_policy;

namespace orrery::starpu {

/// For an empty name, the rank's own policy. Ends the job if there is none of that name.
starpu_sched_policy& predefined_policy(std::string_view name);
/// Whether it is the program's own, and not a predefined one or a copy of that.
bool has_methods(const starpu_sched_policy& policy);
/// Whether it gives parallel tasks more than one core. It may be null.
bool widens_tasks(const starpu_sched_policy* policy);

}  // namespace orrery::starpu
