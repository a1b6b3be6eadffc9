#pragma once

#include <string>
#include <vector>

#include <orrery/machine.hpp>

namespace orrery::linalg {

/// A rank's workers, as so many copies of the smallest group that makes them up.
struct Equipment {
  std::string group;
  int copies = 1;
};

Equipment equipment_of(const std::vector<Worker>& workers);

/// Each rank probes and times its workers by itself, so the speeds of like ranks differ by noise. This gives
/// all copies of a group their median speed. A rank of speed 0, which cannot run the task, stays at 0.
std::vector<double> without_noise(std::vector<double> speeds, const std::vector<Equipment>& ranks);

}  // namespace orrery::linalg
