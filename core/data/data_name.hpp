#pragma once

#include <cstdint>
#include <source_location>
#include <string>

namespace orrery::core {

/// How messages refer to a handle.
struct DataName {
  std::source_location made_at;  ///< Empty for the runtime's own data.
  std::uint64_t collection = 0;  ///< 0 for rank-local data.
  std::int64_t index = 0;
  const char* label = nullptr;  ///< The program's own name for it, which lives as long as the data.

  std::string text() const;
};

}  // namespace orrery::core
