#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include <orrery/distribution.hpp>
#include <orrery/error.hpp>

namespace orrery {
namespace {

constexpr int most_ranks = std::numeric_limits<int>::max();

int ranks_of(BlockCyclic grid) {
  if (grid.p < 1 || grid.q < 1 || grid.p > most_ranks / grid.q)
    throw UsageError{fmt::format("there can be no {} x {} grid", grid.p, grid.q)};
  return grid.p * grid.q;
}

std::int64_t pairs_among(std::int64_t count) { return count * (count - 1) / 2; }

/// The side r of the symmetric pattern for so many ranks; 0 if there is none.
std::int64_t symmetric_side(std::int64_t ranks) {
  if (ranks < 1) return 0;
  const auto root = static_cast<std::int64_t>(std::sqrt(2 * ranks));
  if (root * root == 2 * ranks) return root;
  return pairs_among(root + 1) == ranks ? root + 1 : 0;
}

[[noreturn]] void refuse_symmetric(std::int64_t ranks) {
  if (ranks < 1) throw UsageError{"a distribution needs at least one rank"};
  std::int64_t fewer = ranks;
  std::int64_t more = ranks;
  while (symmetric_side(fewer) == 0) --fewer;
  while (symmetric_side(more) == 0) ++more;
  throw UsageError{fmt::format(
      "there is no symmetric distribution for {} ranks: the nearest counts with one are {} and {}", ranks,
      fewer, more)};
}

}  // namespace

Distribution::Distribution(BlockCyclic grid)
    : kind_{Kind::cyclic}, period_{grid.p, grid.q}, ranks_{ranks_of(grid)}, grid_{grid} {}

Distribution::Distribution(Kind kind, Size period, std::vector<int> owners, std::optional<BlockCyclic> grid)
    : kind_{kind},
      period_{period},
      ranks_{grid ? ranks_of(*grid) : std::ranges::max(owners) + 1},
      grid_{grid},
      owners_{std::make_shared<const std::vector<int>>(std::move(owners))} {}

bool Distribution::has_symmetric(int ranks) { return symmetric_side(ranks) != 0; }

Distribution Distribution::symmetric(int ranks) {
  const std::int64_t r = symmetric_side(ranks);
  if (r == 0) refuse_symmetric(ranks);
  // In an r x r block, cells (a, b) and (b, a) share a rank. Further ranks take two diagonal cells each.
  // If there are none, a diagonal cell goes to the ranks of its row in turn, over r - 1 blocks side by side.
  const bool rotates = ranks == pairs_among(r);
  const auto shared = [](std::int64_t a, std::int64_t b) {
    return pairs_among(std::max(a, b)) + std::min(a, b);
  };
  const auto diagonal = [&](std::int64_t a, std::int64_t block) {
    return rotates ? shared(a, (a + 1 + block) % r) : pairs_among(r) + a % (r / 2);
  };
  const Size period{r, rotates ? r * (r - 1) : r};
  std::vector<int> owners;
  for (std::int64_t col = 0; col < period.cols; ++col) {
    for (std::int64_t a = 0; a < r; ++a)
      owners.push_back(static_cast<int>(a == col % r ? diagonal(a, col / r) : shared(a, col % r)));
  }
  return {Kind::symmetric, period, std::move(owners)};
}

Distribution Distribution::custom(const std::vector<std::vector<int>>& pattern) {
  const Size period{std::ssize(pattern), pattern.empty() ? 0 : std::ssize(pattern.front())};
  const auto is_ragged = [&](const std::vector<int>& row) { return std::ssize(row) != period.cols; };
  if (period.cols == 0 || std::ranges::any_of(pattern, is_ragged))
    throw UsageError{"a pattern of owners needs rows of one length, and at least one entry"};
  std::vector<int> owners;
  for (std::int64_t col = 0; col < period.cols; ++col) {
    for (const std::vector<int>& row : pattern) {
      if (row[col] < 0 || row[col] == most_ranks)
        throw UsageError{fmt::format("there can be no rank {} in a pattern of owners", row[col])};
      owners.push_back(row[col]);
    }
  }
  return {Kind::custom, period, std::move(owners)};
}

std::string_view to_string(Distribution::Kind kind) {
  switch (kind) {
    case Distribution::Kind::cyclic: return "cyclic";
    case Distribution::Kind::symmetric: return "symmetric";
    case Distribution::Kind::balanced: return "balanced";
    case Distribution::Kind::custom: break;
  }
  return "custom";
}

}  // namespace orrery
