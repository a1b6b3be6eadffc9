#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <string_view>

namespace orrery::report {

/// What a worker's time goes to: work, or one cause of idleness.
enum class Use : std::uint8_t {
  tasks,
  chores,
  dependencies,
  imbalance,
  network,
  copies,
  submission,
  overhead,
  // The time ledger books nothing to these. See `refine_causes`.
  slow_rank,
  shared_cores,
  eviction,
  spilling,
  set_up
};

inline constexpr std::array idle_causes{Use::dependencies, Use::imbalance, Use::slow_rank, Use::shared_cores,
                                        Use::network,      Use::copies,    Use::eviction,  Use::spilling,
                                        Use::submission,   Use::set_up,    Use::overhead};

inline constexpr std::array<std::string_view, 13> use_names{
    "tasks",    "chores",    "dependencies", "load imbalance", "network",  "device copies", "submission",
    "overhead", "slow rank", "shared cores", "eviction",       "spilling", "set-up"};

constexpr std::string_view name_of(Use use) { return use_names[static_cast<std::size_t>(use)]; }

/// An amount for each use.
struct TimeUse {
  std::array<double, use_names.size()> amounts{};

  double& operator[](Use use) { return amounts[static_cast<std::size_t>(use)]; }
  double operator[](Use use) const { return amounts[static_cast<std::size_t>(use)]; }
  double busy() const { return (*this)[Use::tasks] + (*this)[Use::chores]; }
  double total() const { return std::reduce(amounts.begin(), amounts.end()); }

  void add(const TimeUse& other, double factor) {
    for (std::size_t use = 0; use < amounts.size(); ++use) amounts[use] += factor * other.amounts[use];
  }
};

}  // namespace orrery::report
