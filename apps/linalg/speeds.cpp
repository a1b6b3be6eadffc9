#include "speeds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

namespace orrery::linalg {

Equipment equipment_of(const std::vector<Worker>& workers) {
  std::map<std::string, int> counts;
  for (const Worker& worker : workers) ++counts[fmt::format("{} {}", to_string(worker.kind), worker.model)];
  Equipment equipment{.copies = 0};
  for (const auto& [hardware, count] : counts) equipment.copies = std::gcd(equipment.copies, count);
  for (const auto& [hardware, count] : counts)
    equipment.group += fmt::format("{} {}\n", count / equipment.copies, hardware);
  return equipment;
}

std::vector<double> without_noise(std::vector<double> speeds, const std::vector<Equipment>& ranks) {
  std::map<std::string, std::vector<double>> of_one_copy;
  for (std::size_t rank = 0; rank < speeds.size(); ++rank) {
    if (speeds[rank] > 0) of_one_copy[ranks[rank].group].push_back(speeds[rank] / ranks[rank].copies);
  }
  for (auto& [group, seen] : of_one_copy) std::ranges::sort(seen);
  for (std::size_t rank = 0; rank < speeds.size(); ++rank) {
    const std::vector<double>& seen = of_one_copy[ranks[rank].group];
    if (speeds[rank] > 0) speeds[rank] = seen[seen.size() / 2] * ranks[rank].copies;
  }
  return speeds;
}

}  // namespace orrery::linalg
