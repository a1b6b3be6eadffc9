#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace orrery::models {

/// The measured times of one codelet, on one model of hardware, for one size of task.
struct Record {
  std::string codelet;
  std::string hardware;
  std::vector<std::uint64_t> operand_bytes;
  double flops = 0;
  std::vector<double> seconds;  ///< The newest last.

  bool operator==(const Record&) const = default;
};

}  // namespace orrery::models
