#pragma once

#include <functional>
#include <sstream>
#include <string>
#include <vector>

#include <gtest/gtest.h>

namespace orrery::testing {

/// The lines that start with "orrery: " among those that `action` prints on standard error.
inline std::vector<std::string> messages_of(const std::function<void()>& action) {
  ::testing::internal::CaptureStderr();
  EXPECT_NO_THROW(action());
  std::istringstream text{::testing::internal::GetCapturedStderr()};
  std::vector<std::string> messages;
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("orrery: ")) messages.push_back(line);
  }
  return messages;
}

}  // namespace orrery::testing
