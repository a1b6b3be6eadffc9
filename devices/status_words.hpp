#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "device/device.hpp"

namespace orrery::devices {

/// Lends a device's launches the words of host memory in which their outcomes arrive.
class StatusWords {
 public:
  /// Far more than the tasks that a pipeline keeps issued.
  static constexpr int count = 256;

  /// `words` has `count` elements, and outlives this.
  explicit StatusWords(int* words);

  /// The word of the launch under way, which starts at 0. The last `explain` given is the one used.
  int* lend(std::function<void(int)> explain);
  /// Null if the launch under way has asked for no word.
  int* lent() const { return launching_.word; }
  /// Ends the launch under way, and returns whether it has a word.
  bool close(core::Event event);
  /// Once the event has happened: takes its word back, and returns `fault` or else what the word reports.
  std::exception_ptr settle(core::Event event, std::exception_ptr fault);

 private:
  struct Status {
    int* word = nullptr;
    std::function<void(int)> explain;
  };

  Status launching_;
  std::vector<int*> spare_;
  std::map<std::pair<int, std::uint64_t>, Status> in_flight_;
};

}  // namespace orrery::devices
