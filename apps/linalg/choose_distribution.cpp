#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include <orrery/linalg.hpp>

#include "blas_tasks.hpp"
#include "kernels/instantiate.hpp"
#include "loans.hpp"
#include "speeds.hpp"
#include "tuning.hpp"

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

/// Smaller differences may be the models' own error, and are not worth the symmetric distribution's savings.
bool are_uneven(const std::vector<double>& speeds) {
  return std::ranges::max(speeds) > 1.2 * std::ranges::min(speeds);
}

/// The grid whose shape follows the matrix's. LU and QR get fewer rows, since each row of the grid adds to
/// the interchanges or the merges.
BlockCyclic grid_for(Algorithm algorithm, int ranks, Size size) {
  if (algorithm == Algorithm::cholesky || algorithm == Algorithm::gemm) return choose_grid(ranks);
  const double bias = algorithm == Algorithm::any ? 1.01 : algorithm == Algorithm::qr ? 1.0 / 4 : 1.0 / 16;
  const double ideal =
      std::sqrt(bias * ranks * static_cast<double>(size.rows) / static_cast<double>(size.cols));
  int best = 1;
  for (int p = 2; p <= ranks; ++p) {
    if (ranks % p == 0 && std::abs(std::log(p / ideal)) < std::abs(std::log(best / ideal))) best = p;
  }
  return {best, ranks / best};
}

Distribution by_speeds(Algorithm algorithm, Size size, std::int64_t tile, const std::vector<double>& speeds,
                       BlockCyclic grid, bool must_balance) {
  const bool follows_speeds = must_balance || are_uneven(speeds);
  if (algorithm == Algorithm::lu || algorithm == Algorithm::qr)
    return Distribution::balanced_for_lu(follows_speeds ? speeds : std::vector(speeds.size(), 1.0), grid,
                                         size, tile);
  if (algorithm != Algorithm::cholesky) return follows_speeds ? Distribution::balanced(speeds, grid) : grid;
  const std::int64_t order = size.rows;
  if (follows_speeds) return Distribution::balanced_for_cholesky(speeds, grid, order, tile);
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

template <class T>
Distribution distribution_for(Runtime& runtime, Algorithm algorithm, Size size, std::int64_t tile,
                              const DistributionWish& wish) {
  using enum Distribution::Kind;
  const int ranks = runtime.ranks();
  if (std::min({size.rows, size.cols, tile}) < 1) throw UsageError{"the order and the tile must be positive"};
  if (wish.kind == custom) throw UsageError{"a custom distribution cannot be chosen: it needs a pattern"};
  if (wish.kind == symmetric && wish.grid) throw UsageError{"a symmetric distribution has no grid"};
  if (wish.kind == symmetric) return Distribution::symmetric(ranks);

  const BlockCyclic grid = wish.grid.value_or(grid_for(algorithm, ranks, size));
  Distribution plain{grid};
  if (plain.ranks() > ranks)
    throw UsageError{fmt::format("a {} x {} grid does not fit {} ranks", grid.p, grid.q, ranks)};
  if (wish.kind == cyclic || (!wish.kind && (wish.grid || ranks == 1))) return plain;

  std::vector<double> speeds = gemm_rates<T>(runtime, std::min(std::max(size.rows, size.cols), tile));
  speeds.resize(plain.ranks());
  // If no rank can run the tasks, their submission will say why.
  if (std::ranges::max(speeds) == 0) std::ranges::fill(speeds, 1);
  if (wish.kind != balanced) {
    const std::vector<int> takers = worthwhile_ranks(runtime.machine(), speeds);
    if (std::ssize(takers) < ranks) {
      std::vector<double> of_takers(takers.size());
      std::ranges::transform(takers, of_takers.begin(), [&](int rank) { return speeds[rank]; });
      return with_owners(by_speeds(algorithm, size, tile, of_takers,
                                   grid_for(algorithm, static_cast<int>(takers.size()), size), false),
                         [&](int taker) { return takers[taker]; });
    }
  }
  return by_speeds(algorithm, size, tile, speeds, grid, wish.kind == balanced);
}

}  // namespace

template <class T>
std::vector<double> gemm_rates(Runtime& runtime, std::int64_t tile) {
  if (tile < 1) throw UsageError{"the tile must be positive"};
  // Larger tiles rank the hardware no differently, and their bytes could overflow.
  const std::int64_t side = std::min<std::int64_t>(tile, 8192);
  std::vector<double> rates = BlasTasks<T>::speeds(runtime, side);
  for (double& rate : rates) rate *= (is_complex<T> ? 8 : 2) * std::pow(side, 3);
  return without_noise(rates, equipment_of_ranks(runtime));
}

template <class T>
Distribution choose_distribution(Runtime& runtime, Algorithm algorithm, std::int64_t order, std::int64_t tile,
                                 const DistributionWish& wish) {
  return distribution_for<T>(runtime, algorithm, {order, order}, tile, wish);
}

template <class T>
Layout choose_layout(Runtime& runtime, Algorithm algorithm, Size size, const DistributionWish& wish,
                     std::optional<std::int64_t> tile) {
  const std::int64_t side =
      tile ? *tile : choose_tile_for(runtime, algorithm, size, std::max(sizeof(T), sizeof(double)));
  return {side, distribution_for<T>(runtime, algorithm, size, side, wish)};
}

#define ORRERY_INSTANCES(T)                                                                     \
  template std::vector<double> gemm_rates<T>(Runtime&, std::int64_t);                           \
  template Distribution choose_distribution<T>(Runtime&, Algorithm, std::int64_t, std::int64_t, \
                                               const DistributionWish&);                        \
  template Layout choose_layout<T>(Runtime&, Algorithm, Size, const DistributionWish&,          \
                                   std::optional<std::int64_t>);
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg
