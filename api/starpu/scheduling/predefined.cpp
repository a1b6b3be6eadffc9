// StarPU's names for policies.

#include "scheduling/predefined.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <starpu.h>

#include <algorithm>
#include <array>

#include "runtime/instance.hpp"
#include "scheduling/hooks.hpp"

namespace orrery::starpu {
namespace {

constexpr starpu_sched_policy named(const char* name, const char* description) {
  return {.policy_name = name, .policy_description = description, .worker_type = STARPU_WORKER_LIST};
}

/// Orrery's policies have these names too.
constinit std::array predefined{
    named("eager", "one queue, the oldest task first"),
    named("prio", "one queue, by priority"),
    named("random", "by lot, in proportion to the workers' speeds"),
    named("ws", "work stealing"),
    named("lws", "work stealing by priority, near the data"),
    named("dm", "earliest finish"),
    named("dmda", "earliest finish, counting transfers"),
    named("dmdar", "as dmda, and tasks whose data is there go first"),
    named("dmdas", "as dmda, by priority"),
    named("heteroprio", "each kind of worker takes what it is best at"),
    named("peager", "as eager, and parallel tasks take the idle cores"),
    named("pheft", "as dmdas, and the models choose the width of parallel tasks"),
};

/// StarPU's other policies, by the start of their names, and the nearest of Orrery's. The first match holds.
constexpr std::array<std::pair<std::string_view, std::string_view>, 17> stand_ins{{
    {"dmdap", "dmdas"},
    {"dmdasd", "dmdas"},
    {"heft", "dmda"},
    {"darts", "dmdar"},
    {"graph_test", "prio"},
    {"modular-eager-prio", "prio"},
    {"modular-eager", "eager"},
    {"modular-prio", "prio"},
    {"modular-random", "random"},
    {"modular-ws", "ws"},
    {"modular-heft-prio", "dmdas"},
    {"modular-heft", "dmda"},
    {"modular-dmda", "dmdas"},
    {"modular-gemm", "dmdar"},
    {"modular-heteroprio", "heteroprio"},
    {"modular-pheft", "pheft"},
    {"modular-ez", "prio"},
}};

starpu_sched_policy* find_predefined(std::string_view name) {
  for (const auto& [start, nearest] : stand_ins) {
    if (name.starts_with(start)) return find_predefined(nearest);
  }
  auto* found = std::ranges::find(predefined, name, &starpu_sched_policy::policy_name);
  return found != predefined.end() ? found : nullptr;
}

}  // namespace

std::optional<std::string> orrery_policy_for(std::string_view starpu_name) {
  const starpu_sched_policy* policy = find_predefined(starpu_name);
  return policy != nullptr ? std::optional<std::string>{policy->policy_name} : std::nullopt;
}

starpu_sched_policy& predefined_policy(std::string_view name) {
  starpu_sched_policy* policy = find_predefined(name.empty() ? session().machine().policy : name);
  if (policy != nullptr) return *policy;
  std::vector<std::string_view> names(predefined.size());
  std::ranges::transform(predefined, names.begin(), &starpu_sched_policy::policy_name);
  fail(fmt::format("there is no policy {:?}: use one of {}", name, fmt::join(names, ", ")));
}

bool has_methods(const starpu_sched_policy& policy) { return policy.push_task != nullptr; }

bool widens_tasks(const starpu_sched_policy* policy) {
  return policy == find_predefined("peager") || policy == find_predefined("pheft");
}

}  // namespace orrery::starpu

starpu_sched_policy** starpu_sched_get_predefined_policies() {
  using orrery::starpu::predefined;
  static auto list = [] {
    std::array<starpu_sched_policy*, predefined.size() + 1> pointers{};
    std::ranges::transform(predefined, pointers.begin(), [](starpu_sched_policy& policy) { return &policy; });
    return pointers;
  }();
  return list.data();
}
