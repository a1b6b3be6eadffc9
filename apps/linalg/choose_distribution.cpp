#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include <orrery/linalg.hpp>

#include "codelets.hpp"
#include "loans.hpp"
#include "speeds.hpp"

namespace orrery::linalg {
namespace {

/// Collective.
std::vector<Equipment> equipment_of_ranks(Runtime& runtime) {
  const Equipment mine = equipment_of(runtime.machine().workers);
  const std::vector<std::string> groups = runtime.all_gather(mine.group);
  const std::vector<std::string> copies = runtime.all_gather(std::to_string(mine.copies));
  std::vector<Equipment> ranks(groups.size());
  for (std::size_t rank = 0; rank < ranks.size(); ++rank)
    ranks[rank] = {groups[rank], std::stoi(copies[rank])};
  return ranks;
}

/// Collective: the rate at which each rank could update tiles of this side.
template <class T>
std::vector<double> update_speeds(Runtime& runtime, std::int64_t side) {
  // Larger tiles rank the hardware no differently, and their bytes could overflow.
  side = std::min<std::int64_t>(side, 8192);
  const auto tile = [&] { return runtime.create<Matrix<T>>({side, side}, {}, {}); };
  const std::vector<double> modelled = runtime.speeds(
      Codelets<T>::template gemm<InOut>(T{-1}, tile(), Op::none, tile(), Op::transpose, T{1}, tile()), {});
  return without_noise(modelled, equipment_of_ranks(runtime));
}

/// Smaller differences may be the models' own error, and are not worth the symmetric distribution's savings.
bool are_uneven(const std::vector<double>& speeds) {
  return std::ranges::max(speeds) > 1.2 * std::ranges::min(speeds);
}

Distribution by_speeds(Algorithm algorithm, std::int64_t order, std::int64_t tile,
                       const std::vector<double>& speeds, BlockCyclic grid, bool must_balance) {
  if (must_balance || are_uneven(speeds)) {
    return algorithm == Algorithm::cholesky ? Distribution::balanced_for_cholesky(speeds, grid, order, tile)
                                            : Distribution::balanced(speeds, grid);
  }
  if (algorithm == Algorithm::gemm) return grid;
  // On two ranks, either sends nearly every tile once.
  if (const int ranks = grid.p * grid.q; ranks > 2 && Distribution::has_symmetric(ranks))
    return Distribution::symmetric(ranks);
  // The last rows and columns have the most work, so a cycle would overload the ranks that get them.
  return Distribution::balanced_for_cholesky(std::vector(speeds.size(), 1.0), grid, order, tile);
}

/// The ranks that are to own tiles. Where tiles cannot be lent to a GPU's driver, it must own them. And ranks
/// that together add little would delay the critical path by more than that.
std::vector<int> worthwhile_ranks(const Machine& machine, const std::vector<double>& speeds) {
  const double slow = std::ranges::max(speeds) / 20;
  double of_slow_ranks = 0;
  for (const double speed : speeds) of_slow_ranks += speed < slow ? speed : 0;
  const bool drops_slow_ranks = of_slow_ranks < std::reduce(speeds.begin(), speeds.end()) / 20;
  std::vector<int> ranks;
  for (int rank = 0; rank < std::ssize(speeds); ++rank) {
    const bool is_driven =
        !machine.gpu_drivers.empty() && !machine.shares_memory && machine.gpu_drivers[rank] != rank;
    if (!is_driven && !(drops_slow_ranks && speeds[rank] < slow)) ranks.push_back(rank);
  }
  if (ranks.empty()) ranks.push_back(static_cast<int>(std::ranges::max_element(speeds) - speeds.begin()));
  return ranks;
}

}  // namespace

template <class T>
Distribution choose_distribution(Runtime& runtime, Algorithm algorithm, std::int64_t order, std::int64_t tile,
                                 const DistributionWish& wish) {
  using enum Distribution::Kind;
  const int ranks = runtime.ranks();
  if (order < 1 || tile < 1) throw UsageError{"the order and the tile must be positive"};
  if (wish.kind == custom) throw UsageError{"a custom distribution cannot be chosen: it needs a pattern"};
  if (wish.kind == symmetric && wish.grid) throw UsageError{"a symmetric distribution has no grid"};
  if (wish.kind == symmetric) return Distribution::symmetric(ranks);

  const BlockCyclic grid = wish.grid.value_or(choose_grid(ranks));
  Distribution plain{grid};
  if (plain.ranks() > ranks)
    throw UsageError{fmt::format("a {} x {} grid does not fit {} ranks", grid.p, grid.q, ranks)};
  if (wish.kind == cyclic || (!wish.kind && (wish.grid || ranks == 1))) return plain;

  std::vector<double> speeds = update_speeds<T>(runtime, std::min(order, tile));
  speeds.resize(plain.ranks());
  // If no rank can run the tasks, their submission will say why.
  if (std::ranges::max(speeds) == 0) std::ranges::fill(speeds, 1);
  if (wish.kind != balanced) {
    const std::vector<int> takers = worthwhile_ranks(runtime.machine(), speeds);
    if (std::ssize(takers) < ranks) {
      std::vector<double> of_takers(takers.size());
      std::ranges::transform(takers, of_takers.begin(), [&](int rank) { return speeds[rank]; });
      return with_owners(
          by_speeds(algorithm, order, tile, of_takers, choose_grid(static_cast<int>(takers.size())), false),
          [&](int taker) { return takers[taker]; });
    }
  }
  return by_speeds(algorithm, order, tile, speeds, grid, wish.kind == balanced);
}

template Distribution choose_distribution<float>(Runtime&, Algorithm, std::int64_t, std::int64_t,
                                                 const DistributionWish&);
template Distribution choose_distribution<double>(Runtime&, Algorithm, std::int64_t, std::int64_t,
                                                  const DistributionWish&);

}  // namespace orrery::linalg
