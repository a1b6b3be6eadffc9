#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include <orrery/scalapack.hpp>

#include "kernels/instantiate.hpp"

namespace orrery::linalg {
namespace {

using Axis = Descriptor::Axis;

/// What some ranks have said of the matrix.
struct Account {
  static constexpr int nobody = std::numeric_limits<int>::max();

  Axis rows;
  Axis cols;
  /// Each is the lowest such rank.
  int speaker = nobody;
  int invalid = nobody;
  int dissenter = nobody;
};

Account joined(Account lower, const Account& higher) {
  if (lower.speaker == Account::nobody) return higher;
  if (higher.speaker != Account::nobody && (lower.rows != higher.rows || lower.cols != higher.cols))
    lower.dissenter = std::min(lower.dissenter, higher.speaker);
  lower.invalid = std::min(lower.invalid, higher.invalid);
  lower.dissenter = std::min(lower.dissenter, higher.dissenter);
  return lower;
}

Account agree_on(Runtime& runtime, const Descriptor& descriptor) {
  Account all;
  if (descriptor.position.is_in_grid()) {
    all = {descriptor.rows, descriptor.cols, runtime.rank()};
    if (!descriptor.is_valid()) all.invalid = runtime.rank();
  }
  runtime.all_reduce(std::span{&all, 1}, joined);
  if (all.speaker == Account::nobody) throw UsageError{"no rank of the runtime is in the descriptor's grid"};
  if (all.invalid != Account::nobody)
    throw UsageError{
        fmt::format("the descriptor is not valid on rank {}: see its type, block sizes, source "
                    "process and leading dimension",
                    all.invalid)};
  if (all.dissenter != Account::nobody)
    throw UsageError{
        fmt::format("ranks {} and {} have different descriptors or grids", all.speaker, all.dissenter)};
  for (const Axis& axis : {all.rows, all.cols}) {
    if (axis.first_block != axis.block)
      throw UsageError{
          fmt::format("tiles are all of one size, but the first block is {} long and the others {}",
                      axis.first_block, axis.block)};
  }
  return all;
}

/// The grid's ranks, with the source process at the top left.
Distribution distribution_of(Runtime& runtime, const Account& all, GridPosition here) {
  const int p = all.rows.processes;
  const int q = all.cols.processes;
  const auto refuse = [&] {
    throw UsageError{
        fmt::format("the runtime needs exactly one rank in each place of the {} x {} grid", p, q)};
  };
  if (p > runtime.ranks() / q) refuse();
  struct Place {
    int takers = 0;
    int rank = 0;
  };
  std::vector<Place> places(static_cast<std::size_t>(p) * q);
  if (here.is_in_grid())
    places[(here.row - all.rows.source + p) % p * q + (here.col - all.cols.source + q) % q] = {
        1, runtime.rank()};
  runtime.all_reduce(std::span{places},
                     [](Place a, Place b) { return Place{a.takers + b.takers, std::max(a.rank, b.rank)}; });
  std::vector<std::vector<int>> pattern(p);
  for (int at = 0; at < p * q; ++at) {
    if (places[at].takers != 1) refuse();
    pattern[at / q].push_back(places[at].rank);
  }
  return Distribution::custom(pattern);
}

}  // namespace

template <class T>
TiledMatrix<T> wrap(Runtime& runtime, const Descriptor& descriptor, T* local, Runtime::Site site) {
  const Account all = agree_on(runtime, descriptor);
  const auto home_of = [descriptor, local](TileIndex tile) -> typename TiledMatrix<T>::Home {
    const std::int64_t row = descriptor.rows.place_of(tile.row * descriptor.rows.block).local;
    const std::int64_t col = descriptor.cols.place_of(tile.col * descriptor.cols.block).local;
    return {local + row + col * descriptor.leading_dimension, descriptor.leading_dimension};
  };
  return {runtime,
          {all.rows.size, all.cols.size},
          {all.rows.block, all.cols.block},
          distribution_of(runtime, all, descriptor.position),
          home_of,
          site};
}

#define ORRERY_INSTANCES(T) template TiledMatrix<T> wrap(Runtime&, const Descriptor&, T*, Runtime::Site);
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg
