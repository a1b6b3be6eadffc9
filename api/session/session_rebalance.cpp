// How the ranks move data to even out the time that its tasks take.

#include <algorithm>
#include <bit>
#include <numeric>

#include "flow/collective_calls.hpp"
#include "session.hpp"

namespace orrery::api {
namespace {

/// An item that has had no task counts as this share of the mean, so that such items are spread too.
constexpr double smallest_weight = 0.01;
constexpr double seconds_for_a_migration = 5e-6;

/// What moves as one: the handles that have one place in their sets.
struct Item {
  double weight = 0;
  int owner = 0;
  int next_owner = 0;
};

/// Integers, so that every rank gets the same sums.
std::vector<std::int64_t> summed_over_ranks(mpi::ProgressEngine& progress_engine,
                                            const std::vector<std::int64_t>& own) {
  using Figures = std::vector<std::int64_t>;
  const auto add = [](mpi::Bytes& lower, std::span<const std::byte> higher) {
    auto sums = mpi::Reader{lower}.get_list<Figures>();
    const auto theirs = mpi::Reader{higher}.get_list<Figures>();
    if (sums.size() != theirs.size()) throw UsageError{"they give rebalance() different numbers of handles"};
    std::ranges::transform(sums, theirs, sums.begin(), std::plus{});
    lower = mpi::Writer{}.put_list(sums).take();
  };
  return mpi::Reader{
      progress_engine.all_reduce(mpi::Purpose::rebalance, mpi::Writer{}.put_list(own).take(), add)}
      .get_list<Figures>();
}

double longest_time(std::span<const Item> items, int Item::* owner, std::span<const double> capacities) {
  std::vector<double> times(capacities.size());
  for (const Item& item : items) times[item.*owner] += item.weight / capacities[item.*owner];
  return std::ranges::max(times);
}

void choose_owners(std::span<Item> items, std::span<const mpi::Position> positions,
                   std::span<const double> capacities, double all_weight) {
  std::vector<std::size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  if (!positions.empty()) order = mpi::along_hilbert_curve(positions);
  std::vector<double> weights;
  weights.reserve(order.size());
  for (const std::size_t item : order)
    weights.push_back(
        std::max(items[item].weight, smallest_weight * all_weight / static_cast<double>(items.size())));
  const std::vector<int> owners = mpi::cut_into_runs(weights, capacities);
  for (std::size_t place = 0; place < order.size(); ++place) items[order[place]].next_owner = owners[place];
}

/// For the rank that has the most to send and receive.
double seconds_to_move(std::span<const std::vector<Datum*>> sets, std::span<const Item> items,
                       std::span<const std::int64_t> bytes, const mpi::Snapshot& snapshot) {
  std::vector<double> seconds(snapshot.ranks().size());
  for (std::size_t number = 0; number < items.size(); ++number) {
    const auto [weight, from, to] = items[number];
    if (from == to) continue;
    const double each = seconds_for_a_migration * static_cast<double>(sets.size()) +
                        1e-9 * static_cast<double>(snapshot.link(from, to).time(bytes[number]));
    seconds[from] += each;
    seconds[to] += each;
  }
  return std::ranges::max(seconds);
}

}  // namespace

Rebalancing Session::rebalance(std::span<const std::vector<Datum*>> sets,
                               std::span<const mpi::Position> positions, std::source_location site) {
  waits().refuse_inside_task("rebalance()");
  waits().refuse_while_holding("rebalance()");
  const std::size_t count = sets.empty() ? 0 : sets.front().size();
  for (const std::vector<Datum*>& set : sets) {
    if (set.size() != count)
      throw UsageError{"the sets that rebalance() moves together must be equally long"};
    for (Datum* datum : set) {
      if (!flow_->checked(datum).has_owner)
        throw UsageError{"rebalance() needs data with an owner, and " + datum->name.text() + " has none"};
      check_may_migrate(*datum);
    }
  }
  waits().for_all("rebalance()");
  if (!distributor_) return {};

  // The weights in nanoseconds, then the sizes, which only the owners know, and then the ranks' capacities.
  std::vector<std::int64_t> figures(2 * count + ranks());
  for (const std::vector<Datum*>& set : sets) {
    for (std::size_t number = 0; number < count; ++number) {
      figures[number] += core::saturated(set[number]->weight * 1e9);
      if (DataFactory::owner(*set[number]) == rank())
        figures[count + number] += static_cast<std::int64_t>(set[number]->bytes);
    }
  }
  figures[2 * count + rank()] = core::saturated(cost_model().capacity());
  figures = summed_over_ranks(*progress_engine_, figures);
  const std::vector<double> capacities(figures.end() - ranks(), figures.end());
  std::vector<Item> items(count);
  double all_weight = 0;
  for (std::size_t number = 0; number < count; ++number) {
    items[number] = {1e-9 * static_cast<double>(figures[number]),
                     DataFactory::owner(*sets.front()[number]).value_or(0)};
    all_weight += items[number].weight;
  }
  if (all_weight == 0) return {};

  choose_owners(items, positions, capacities, all_weight);
  const double ideal = all_weight / std::reduce(capacities.begin(), capacities.end());
  const double before = longest_time(items, &Item::owner, capacities);
  const double after = longest_time(items, &Item::next_owner, capacities);
  Rebalancing result{before / ideal, before / ideal};
  const bool gains = before - after > mpi::smallest_gain * before;
  // The weights then go on growing, so the data moves once the time that was lost would have paid for it.
  if (gains &&
      before - after <= seconds_to_move(sets, items, std::span{figures}.subspan(count), placer_->snapshot()))
    return result;

  for (const std::vector<Datum*>& set : sets) {
    for (std::size_t number = 0; number < count; ++number) {
      set[number]->weight = 0;
      if (!gains || DataFactory::owner(*set[number]) == items[number].next_owner) continue;
      migrate(*flow_, set[number], mpi::Rank{items[number].next_owner}, site);
      ++result.moved;
    }
  }
  if (gains) result.imbalance_after = after / ideal;
  return result;
}

}  // namespace orrery::api
