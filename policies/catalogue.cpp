#include "catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include <orrery/error.hpp>

#include "affinity.hpp"
#include "composed.hpp"
#include "custom.hpp"
#include "earliest_finish.hpp"
#include "simple_rules.hpp"

namespace orrery::policies {
namespace {

template <class Rule, auto... Options>
std::unique_ptr<PlacementRule> rule(Queues& queues) {
  return std::make_unique<Rule>(queues, Options...);
}
template <EarliestFinish::Options Options>
constexpr auto earliest = rule<EarliestFinish, Options>;

/// A task that a rule has placed for good may as well have its data sent early.
constexpr std::size_t far_ahead = 128;
using Finish = EarliestFinish::Options;

constexpr std::array catalogue{
    Recipe{"eager", rule<Shared>, Order::oldest, Stealing::nearest},
    Recipe{"prio", rule<Shared>, Order::priority, Stealing::nearest},
    Recipe{"random", rule<ByLot>, Order::oldest},
    Recipe{"ws", rule<WithReleaser>, Order::oldest, Stealing::nearest},
    Recipe{"lws", rule<WithOutput>, Order::priority, Stealing::nearest},
    Recipe{"dm", earliest<Finish{.counts_transfers = false}>, Order::oldest, Stealing::none, far_ahead},
    Recipe{"dmda", earliest<Finish{}>, Order::oldest, Stealing::none, far_ahead},
    Recipe{"dmdar", earliest<Finish{}>, Order::nearest_data, Stealing::none, 16},
    Recipe{"dmdas", earliest<Finish{}>, Order::priority, Stealing::none, far_ahead},
    Recipe{"heteroprio", rule<ByAffinity>, Order::priority, Stealing::nearest},
    Recipe{"peager", rule<Shared>, Order::oldest, Stealing::nearest, 4, Width::idle_share},
    Recipe{"pheft", earliest<Finish{.widens = true}>, Order::priority, Stealing::none, far_ahead,
           Width::modelled},
};

}  // namespace

std::vector<std::string_view> policy_names() {
  std::vector<std::string_view> names(catalogue.size());
  std::ranges::transform(catalogue, names.begin(), &Recipe::name);
  return names;
}

core::MakePolicy find_policy(std::string_view name, std::span<const NamedPolicy> own) {
  if (const auto found = std::ranges::find(own, name, &NamedPolicy::name); found != own.end())
    return [named = *found](const core::PolicyContext& context) {
      return std::make_unique<Custom>(named, context);
    };
  if (const auto* found = std::ranges::find(catalogue, name, &Recipe::name); found != catalogue.end())
    return
        [found](const core::PolicyContext& context) { return std::make_unique<Composed>(*found, context); };

  std::vector<std::string_view> names = policy_names();
  for (const NamedPolicy& named : own) names.emplace_back(named.name);
  throw SettingError{
      fmt::format("ORRERY_POLICY={:?} is not allowed: use one of {}", name, fmt::join(names, ", "))};
}

std::string_view default_policy(bool has_accelerators) { return has_accelerators ? "dmdas" : "lws"; }

}  // namespace orrery::policies
